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
    blank = Detector({}, language.words.kind_of)
    examples, undecided, words = [], [], {BIAS}
    for texts, label, weight in corpus:
        sentences = list(filter(None, map(read, texts)))
        words.update(blank.feature_of(word) for each in sentences for word in each)
        candidates = [Example(blank.features(each), label, weight) for each in sentences]
        if label and len(candidates) > 1:
            undecided.append(candidates)
        else:
            examples += candidates
    weights = fit(examples)
    if undecided:  # Of a reply that reports a success, the sentence most like a report does.

        def score(example: Example) -> float:
            return sum(weights.get(feature, 0) for feature in example.features)

        examples += [max(candidates, key=score) for candidates in undecided]
        weights = fit(examples)
    # A word is kept whatever it weighs, since known words tell which language a text is in.
    kept = {
        it: weight for it, weight in weights.items() if abs(weight) >= LEAST_WEIGHT or it in words
    }
    Detector.save(path := language.folder / f"{name}.bin", kept)
    print(f"{language.code} {name}: {len(examples)} examples, {path.stat().st_size // 1000} kB")


def main(recordings: str, *codes: str) -> None:
    for code in codes or languages():
        language, folder = languages()[code], Path(recordings)

        def read(sentence: str, language: Language = language) -> list[str]:
            return asserted(tokens_in(sentence), language)

        train(language, "claims", corpora.claims(code, folder), read)
        train(language, "consent", corpora.answers(code, folder), tokens_in)


if __name__ == "__main__":
    main(*sys.argv[1:])
