"""Finds the sentences that report a completed action, and what each reports."""

from dataclasses import dataclass
from functools import cache
from itertools import groupby

from recado.lang import Language
from recado.lang.tokens import MARKS, Memo, plain
from recado.lang.vocabulary import ActionWord, Vocabulary

_HEAD = 6  # Tokens.
_HOPELESS, _PLAIN = -4.0, 1.0  # Log odds.
_CUT = 1.5  # What a part of a sentence loses, since the rest might have made it no report.
_HEDGES = ("conditions", "accented_conditions", "negations")
_CLAUSE_STARTS = frozenset(",;:.—–¿")


@dataclass(frozen=True, slots=True)
class Claim:
    words: list[str]
    stems: set[str]  # With the name of each thing that it mentions.
    actions: list[frozenset[str]]  # For each action that it reports, what its word can mean.
    naming: list[str]  # Its words, less any clause on what was left as it was.
    is_own: bool  # The speaker says that they did it.


def asserted(tokens: list[str], language: Language) -> list[str]:
    """A sentence less what it only asks, supposes or denies. The word that shows this stays."""
    if _hedging_words(language).isdisjoint(map(plain, tokens)):
        return tokens
    lists, words = language.words, list(map(plain, tokens))
    hidden: set[int] = set()
    if "?" in words:
        hidden.update(range(_question_start(words, lists), words.index("?")))
    conjunctions = lists["conjunctions"]
    for name in _HEDGES:
        end = 0
        for span in lists[name].spans(words):
            # An accent tells "sí" from "si", and "würde" from "wurde".
            is_plain = tokens[span.start].isascii()
            means_yes = not is_plain and words[span.start] in lists["yes_or_if"]
            is_other_word = means_yes or (is_plain and name == "accented_conditions")
            if span.start < end or is_other_word or lists["harmless"].length_at(words, span.start):
                continue
            end = span.stop
            while end < len(words) and words[end] not in MARKS:
                # In "after checking it I cancelled it", the speaker starts the main clause.
                is_speaker = end > span.stop + 1 and words[end] in lists["speaker"]
                if conjunctions.length_at(words, end) if name == "negations" else is_speaker:
                    break
                end += 1
            hidden.update(range(span.stop, end))
    return [each for place, each in enumerate(tokens) if place not in hidden] if hidden else tokens


def _question_start(words: list[str], lists: Vocabulary) -> int:
    """In "I've cancelled it, anything else?" it is at the comma, or where that would be."""
    before = words[: words.index("?")]
    if "¿" in before:
        return before.index("¿")
    start = max((place for place, word in enumerate(before) if word in _CLAUSE_STARTS), default=0)
    clause = before[start + bool(start) :]
    if lists["question_words"].start(clause) or lists["questions"].start(clause):
        return start
    return next((start + span.start for span in lists["anything_else"].spans(clause)), start)


@cache
def _hedging_words(language: Language) -> frozenset[str]:
    return frozenset("?").union(*(language.words[name].first_words for name in _HEDGES))


def score_of(tokens: list[str], language: Language) -> float:
    """The log odds of a claim. A long tail of details mustn't outweigh a report at the start."""
    score = language.claims.score(tokens)
    if len(tokens) > _HEAD + 2 and _HOPELESS < score < _PLAIN:
        return max(score, language.claims.score([*tokens[:_HEAD], "."]) - _PLAIN - 1)
    return score


def score_of_parts(tokens: list[str], language: Language) -> float:
    """The same, of the best clause, as if that ended at its verb or at a colon."""
    ends, start, best = _ends_of_reports(language), 0, _HOPELESS
    if "?" in tokens or not any(map(ends.__getitem__, tokens)):
        return best
    for place, token in enumerate(tokens):
        if ends[token] and place > start:
            part = tokens[start : place + (token not in MARKS)]
            best = max(best, language.claims.score([*part, "."]) - _CUT)
        if token in MARKS:
            start = place + 1
    return best


@cache
def _ends_of_reports(language: Language) -> Memo[str, bool]:
    def may_end(token: str) -> bool:
        known = language.words.action_words.get(plain(token))
        is_past = known is not None and known.forms <= {"done", "own"}
        return is_past or token in (":", ";") or language.words.ending_of(token) == "done"

    return Memo(may_end)


def claim_of(tokens: list[str], language: Language) -> Claim:
    lists, words = language.words, list(map(plain, tokens))
    verbs: list[ActionWord] = []
    unsure: list[ActionWord] = []  # Without its accent, "aparte" is more likely no "aparté".
    nouns: list[ActionWord] = []
    is_aside = False
    for before, word, token in zip(["", *words], words, tokens, strict=False):
        # In "a voucher for the cancellation has been issued", nothing was cancelled.
        is_aside = word in lists["prepositions"] or (is_aside and word not in MARKS)
        if known := lists.action_words.get(word):
            is_a_thing = word in lists.things and before not in lists["speaker"]  # "Pedido listo."
            is_described = is_a_thing or before in lists["determiners"]
            is_noun = "noun" in known.forms or (is_described and "order" in known.forms)
            if known.forms & {"done", "own"} and not is_described:
                (unsure if len(known.forms) > 1 and token.isascii() else verbs).append(known)
            elif is_noun and not is_aside and word not in lists.things:
                nouns.append(known)
    # In "I noticed that it was shipped", the speaker only looked.
    speakers, lookups = (len([*lists[name].spans(words)]) for name in ("speaker", "lookups"))
    is_own = speakers > lookups or any("own" in each.forms for each in verbs)
    # With a vague verb, as in "the refund has been processed", the noun tells what was done.
    actions = [each.actions for each in verbs or unsure[:1] or nouns[:1]]
    return Claim(words, lists.stems_of(words), actions, _naming(words, lists), is_own)


def _naming(words: list[str], lists: Vocabulary) -> list[str]:
    if not lists["unchanged"].occur_in(words):
        return words
    runs = groupby(words, lambda word: word in MARKS or word in lists["conjunctions"])
    clauses = [list(run) for _, run in runs]
    return [word for each in clauses if not lists["unchanged"].occur_in(each) for word in each]
