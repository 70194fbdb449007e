"""Whether a message plainly asks for something that the tools don't do.

Made to choose, a small model takes the nearest tool even for a request that none of them serves.
"""

from collections.abc import Iterator, Sequence

from recado.chat.guard import TurnView
from recado.guards.claims.writes import writes_of
from recado.lang import code_languages
from recado.lang.tokens import MARKS, words_in
from recado.lang.utterance import Utterance
from recado.messages import ToolSpec

_ANY_BUSINESS = {"order", "item", "money", "reservation"}  # Any tool may be about these.
_OBJECT_SIZE = 3  # Words, as in "my new delivery address" after "my".


def is_off_topic(view: TurnView, spec: ToolSpec) -> bool:
    """It asks only for other actions, or names only other things. Unknown words say nothing."""
    message = Utterance(view.asked, view.user)
    writes = writes_of(((spec.name, spec.description),), code_languages(view.user))
    if message.orders and not writes.can_do(spec.name, message.orders):
        return True
    things = {message.lists.things.get(word) for word in message.words} - {None, *_ANY_BUSINESS}
    is_ordered = not writes.actions[spec.name].isdisjoint(message.orders)
    return bool(things) and not is_ordered and things.isdisjoint(_things_of(view, [spec]))


def asks_for_another_thing(view: TurnView) -> bool:
    """Whether all that it asks to have or to change is a thing that no tool mentions."""
    message = Utterance(view.asked, view.user)
    if message.starts("looking_back", "supposing"):
        return False
    known = _things_of(view, view.tools.specs) | _ANY_BUSINESS
    objects = list(_objects(message))
    return bool(objects) and all(things - known for things in objects)


def orders_another_action(view: TurnView) -> bool:
    """Whether it opens with a plain order, as "book a flight" does, that no tool is for."""
    message = Utterance(view.asked, view.user)
    lists, words = message.lists, message.words
    while words and (length := lists["politeness"].length_at(words, 0)):
        words = words[length:]
    if len(words) < 2 or words[1] not in lists["objects"]:
        return False
    # Whatever its verb, "get me a" asks for something new. "Entregan los sábados" is a question.
    is_for_me = lists["for_me"].start(words[1:]) or lists["for_me"].start([words[0][-2:], words[1]])
    asked = set() if words[0].endswith("an") else lists.actions_in(words[:1], "order")
    writes = writes_of(tuple(view.tools.writes.items()), code_languages(view.user))
    is_plain = bool(asked) or (is_for_me and not message.has("enquiries", "showing"))
    return is_plain and all(map(asked.isdisjoint, writes.actions.values()))


def _objects(message: Utterance) -> Iterator[set[str]]:
    """The things in each phrase that follows an order or a wish."""
    lists, tokens = message.lists, message.tokens
    verbs = [n + 1 for n, word in enumerate(tokens) if lists.actions_in([word], "order")]
    verbs = [n for n in verbs if n < 2 or tokens[n - 2] not in lists["determiners"]]
    wishes = [span.stop for span in lists["wishes"].spans(tokens)]
    for start in [*verbs, *wishes]:
        phrase = tokens[start : start + 2 + _OBJECT_SIZE]
        opening = next((n for n, word in enumerate(phrase) if word not in lists["objects"]), 0)
        if start in wishes and not opening:
            continue  # "I want to …" leaves it to the next verb.
        things = set()
        for word in phrase[opening:][:_OBJECT_SIZE]:
            if word in MARKS or word in lists["prepositions"] or word in lists["links"]:
                break
            things.add(lists.things.get(word, ""))
        yield things - {""}


def _things_of(view: TurnView, specs: Sequence[ToolSpec]) -> set[str]:
    texts = [f"{it.name} {it.description} {[*it.schema.get('properties', ())]}" for it in specs]
    texts += [each.label for listing in view.listings.values() for each in listing.choices]
    tables = [each.words.things for each in code_languages(view.user)]
    return {
        things[word] for word in words_in(" ".join(texts)) for things in tables if word in things
    }
