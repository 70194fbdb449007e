"""Documents: recall at 5 on model-labelled questions, and timings through `Assistant.call`."""

import asyncio
import itertools
import json
import random
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from recado import Assistant, User, anyone
from recado.sources import Documents
from recado.sources.documents.reading import passages_of
from recado.testing import Scripted
from tests.sources import files

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests/data/documents"
USER = User("ana", "t0")
SECTIONS = 20  # Passages in each made-up file.


def assistant_on(folder, **options):
    documents = Documents(folder, allow=anyone, **options)
    return Assistant(Scripted(), tools=[documents], store="sqlite:///:memory:")


async def search(assistant, query):
    [call] = (await assistant.call("search_documents", {"query": query}, user=USER)).calls
    assert call.status == "success"
    return call.data


async def missed(folder, *distractions):
    """The questions whose answer is in none of five passages."""
    for source in (DATA / "handbook", ROOT / "src/recado/demo/policies/casa", *distractions):
        shutil.copytree(source, folder / source.name)
    lines = (DATA / "questions.jsonl").read_text("utf-8").splitlines()
    async with assistant_on(folder) as assistant:
        return [
            each["question"]
            for each in map(json.loads, lines)
            if not any(
                each["answer"] in " ".join(found["text"].split())
                for found in await search(assistant, each["question"])
            )
        ]


def speaker(words):
    """Made-up words, as unevenly common as real ones are."""
    rng = random.Random(1)
    syllables = [c + v for c in "bcdfglmnprstv" for v in "aeiou"]
    vocabulary = ["".join(rng.choices(syllables, k=3)) + "k" for _ in range(words)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, words + 1)))
    return lambda count: " ".join(rng.choices(vocabulary, cum_weights=weights, k=count))


async def timings(folder, passages, words):
    say = speaker(words)
    for number in range(passages // SECTIONS):
        file = folder / f"files/t{number % 2}/{number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"## {say(3)}\n{say(60)}.\n\n" for _ in range(SECTIONS)))
    print(f"{passages:,} passages, {words:,} different words")
    halves = {"visible": lambda user, path: path.startswith(f"{user.tenant}/")}
    for opening, searching, options in [("first", "all", {}), ("again", "half", halves)]:
        start = time.process_time()
        async with assistant_on(
            folder / "files", index=folder / "index.db", **options
        ) as assistant:
            print(f"  open, {opening}: {time.process_time() - start:.2f} s")
            taken = []
            for number in range(200):
                query, start = say(1 + number % 8), time.process_time()
                await search(assistant, query)
                taken.append((time.process_time() - start) * 1000)
            median, high = statistics.median(taken), statistics.quantiles(taken, n=20)[-1]
            print(f"  search, {searching} visible: median {median:.1f} ms, 95% {high:.1f} ms")


def samples(pages):
    """A file of each format. A page is 50 lines of ten words, or 50 rows of ten cells."""
    say = speaker(5000)
    lines = [f"{say(9)} {number}" for number in range(50 * pages)]
    rows = [line.split() for line in lines]
    yield "md", "\n\n".join(lines).encode()
    yield "html", "".join(f"<p>{line}<sup>1</sup></p>" for line in lines).encode()
    yield "csv", "\n".join(map(",".join, rows)).encode()
    marked = (f"<w:p>{files.run(line)}{files.run('1', files.UP)}</w:p>" for line in lines)
    yield "docx", files.word("".join(marked))
    yield "xlsx", files.excel(rows)
    page = "".join(files.at(50, 750 - 14 * n, line) for n, line in enumerate(lines[:50]))
    yield "pdf", files.pdf(page, copies=pages)


def readers(folder):
    for pages in (1, 1, 20, 200):  # The first time loads the libraries.
        taken = []
        for suffix, content in samples(pages):
            (file := folder / f"sample.{suffix}").write_bytes(content)
            start = time.process_time()
            passages_of(file)
            taken.append(f"{suffix} {(time.process_time() - start) * 1000:,.0f} ms")
        print(f"Reading {pages} pages: {', '.join(taken)}")


async def main():
    with tempfile.TemporaryDirectory() as folder:
        readers(Path(folder))
    for setting, distractions in [("alone", []), ("with the manual mixed in", [ROOT / "docs"])]:
        with tempfile.TemporaryDirectory() as folder:
            misses = await missed(Path(folder), *distractions)
        print(f"Recall at 5, {setting}: {40 - len(misses)} of 40. Missed:", *misses, sep="\n  ")
    for passages, words in [(10_000, 50_000), (100_000, 50_000), (100_000, 50)]:
        with tempfile.TemporaryDirectory() as folder:
            await timings(Path(folder), passages, words)


if __name__ == "__main__":
    asyncio.run(main())
