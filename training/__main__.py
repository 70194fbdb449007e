"""python -m training RECORDINGS [LANGUAGE ...]"""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from recado.guards.claims.detection import asserted
from recado.lang import Language, languages
from recado.lang.detector import BIAS, Detector
from recado.lang.tokens import tokens_in
from training import corpora
from training.regression import Example, fit

LEAST_WEIGHT = 0.02


def train(
    language: Language,
    name: str,
    corpus: Iterable[corpora.Labelled],
    read: Callable[[str], list[str]],
) -> None:
    lists = language.words
    # A feature of one example alone says more of that example than of its label, but remarks are
    # too varied to do without those.
    kind_of, least_count = (lists.tone_of, 1) if name == "objections" else (lists.kind_of, 2)
    blank = Detector({}, kind_of, lists.ending_of)
    examples, undecided, words = [], [], {BIAS}
    for texts, label, weight in corpus:
        sentences = list(filter(None, map(read, texts)))
        words.update(blank.feature_of(word) for each in sentences for word in each)
        candidates = [Example(blank.features(each), label, weight) for each in sentences]
        if label and len(candidates) > 1:
            undecided.append(candidates)
        else:
            examples += candidates
    weights = fit(examples, least_count)
    if undecided:  # Of a reply that reports a success, the sentence most like a report does.

        def score(example: Example) -> float:
            return sum(weights.get(feature, 0) for feature in example.features)

        examples += [max(candidates, key=score) for candidates in undecided]
        weights = fit(examples, least_count)
    # A word is kept whatever it weighs, since known words tell which language a text is in.
    kept = {
        it: weight for it, weight in weights.items() if abs(weight) >= LEAST_WEIGHT or it in words
    }
    Detector.save(path := language.folder / f"{name}.bin", kept)
    print(f"{language.code} {name}: {len(examples)} examples, {path.stat().st_size // 1000} kB")


def train_all(language: Language, recordings: Path) -> None:
    code = language.code
    claims, answers = corpora.claims(code, recordings), list(corpora.answers(code, recordings))
    train(language, "claims", claims, lambda text: asserted(tokens_in(text), language))
    train(language, "consent", answers, tokens_in)
    train(language, "objections", corpora.objections(language, answers), str.split)


def main(recordings: str, *codes: str) -> None:
    for code in codes or languages():
        train_all(languages()[code], Path(recordings))


if __name__ == "__main__":
    main(*sys.argv[1:])
