"""Which of an application's writes a claim is about, going by their names and descriptions."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from recado.chat.review.claims import Claim
from recado.chat.review.lexicon import WORDS, actions_of, fold_word, lexicon, stem, stems_of


@dataclass(frozen=True, slots=True)
class Profile:
    """What a write does, as far as its name and description tell."""

    actions: frozenset[str]
    nearby: frozenset[str]  # Actions by which people also describe those.
    named: frozenset[str]
    described: frozenset[str]


@lru_cache(maxsize=4096)
def profile(name: str, description: str) -> Profile:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower().replace("check_in", "checkin")
    named, description = WORDS.findall(spaced), description.lower()
    verbs = re.findall(r"(?:^|\b(?:and|or|y|o) (?:l[aoe]s? )?)(\w+)", description)
    # In `cancel_order` the order is a thing; in `order_food` it is the action.
    actions = actions_of([*verbs, *named[:1]]) | besides_things(named)
    if named[:1] in (["set"], ["toggle"]):
        actions |= {"change"}
    nearby = frozenset(kin for action in actions for kin in lexicon().kin.get(action, ()))
    return Profile(actions, nearby, stems_of(named), stems_of(WORDS.findall(description)))


def besides_things(tokens: list[str]) -> frozenset[str]:
    """The actions that some words name at all, as "issued a refund" does."""
    things = lexicon().things
    return actions_of(token for token in tokens if fold_word(token) not in things)


class Writes:
    def __init__(self, descriptions: Mapping[str, str]) -> None:
        self.profiles = {name: profile(name, text) for name, text in descriptions.items()}

    def can(self, actions: frozenset[str]) -> bool:
        return any(actions & tool.actions for tool in self.profiles.values())

    def are_named_by(self, verb: str) -> bool:
        return any(stem(verb) in tool.named for tool in self.profiles.values())

    def meant_by(self, claim: Claim) -> list[str]:
        actions = claim.word.actions if claim.word else frozenset()
        beside = frozenset() if actions else besides_things(claim.clause)
        stems = stems_of(claim.clause) - {"set"}  # "All set" isn't about `set_roaming`.
        scores = {}
        for name, tool in self.profiles.items():
            fit = 4 if actions & tool.actions else 2 if actions & tool.nearby else 0
            if fit or not actions or stem(claim.verb) in tool.named | tool.described:
                shared = 2 * len(stems & tool.named) + len(stems & tool.described - tool.named) / 2
                scores[name] = fit + shared + 2 * len(beside & tool.actions)
        best = max(scores.values(), default=0)
        # Words are a rough guide, so tools that score nearly as well stay in.
        slack = 3 if len(actions) > 1 else 1
        return [name for name, score in scores.items() if score >= max(best - slack, 1)]
