"""Asks the user when nothing in the conversation singles out the record, day or time of a write.

Code only ever asks. It never tells the model which record to take.
"""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime
from itertools import chain

from recado.actions.choices import Choice
from recado.actions.gate import PreparedCall
from recado.chat.guard import Guard, Question, TurnView
from recado.guards.mentions import (
    Clue,
    clues_in,
    heard_in,
    named_by,
    picks_in,
    picks_without_naming,
)
from recado.guards.recent import RecentMessages
from recado.guards.times import open_readings
from recado.lang.days import Mention, find_days, leaves_open
from recado.lang.utterance import Utterance
from recado.text import visible
from recado.tools.formats import readable
from recado.user import User

TURNS = 20  # How far back a mention still counts.
MAX_OPTIONS = 10


class Clarify(Guard):
    def before_write(self, view: TurnView, call: PreparedCall) -> Question | None:
        # The day comes first: a "2" answers only the question just before it, and a day stays said.
        questions = chain(
            (_which_day(view, day) for day in call.loading.days),
            (_which_moment(view, moment) for moment in call.loading.moments),
        )
        return next(filter(None, questions), None) or which_record(view, call)


def _which_day(view: TurnView, day: date) -> Question | None:
    """The model is doubted only where the user plainly left the day open."""
    asked, user = view.asked, view.user
    if mentions := find_days(asked, user):
        return which_reading(mentions, day, view)
    has_read = any(call.status == "success" for call in view.calls)
    if leaves_open(asked, user) and not has_read and not Utterance(asked, user).has("any_day"):
        return Question(view.say("which_day"))
    return None


def _which_moment(view: TurnView, moment: datetime) -> Question | None:
    readings = open_readings(view, moment)
    return _which_of(readings, view) if readings else _which_day(view, moment.date())


def which_reading(mentions: Sequence[Mention[date]], day: date, view: TurnView) -> Question | None:
    """A question, if the day is only one of the readings of what the user said."""
    fitting = [each.readings for each in mentions if day in each.readings]
    if not fitting or [day] in fitting:
        return None
    return _which_of(fitting[0], view)


def _which_of(readings: Sequence[date], view: TurnView) -> Question:
    texts = [readable(each, view.user, {}) for each in readings]
    if len(texts) == 2:
        return Question(view.say("which_reading", *texts))
    lines = (f"{number}. {text}" for number, text in enumerate(texts, 1))
    return Question("\n".join([view.say("which"), *lines]))


def picks_of(view: TurnView, call: PreparedCall) -> list[tuple[Choice, list[Choice]]]:
    """Each listed record that a call acts on, with the listing that it is from."""
    return [
        (choice, listing.choices)
        for loaded in call.loaded
        if (listing := view.listings.get(loaded.resource.declared))
        for choice in listing.choices
        if choice.id is not None and choice.id == loaded.resource.id_of(loaded.thing)
    ]


def which_record(view: TurnView, call: PreparedCall) -> Question | None:
    for chosen, choices in picks_of(view, call):
        if len(choices) > 1 and (options := _still_open(view, call, choices, chosen)):
            options = options[:MAX_OPTIONS]
            lines = [view.say("which"), *_numbered(options)]
            return Question("\n".join(lines), [each.id for each in options])
    return None


def _still_open(
    view: TurnView, call: PreparedCall, choices: list[Choice], chosen: Choice
) -> list[Choice]:
    """The choices to ask about. There are none if the conversation singles out the chosen one."""
    if not view.asked:
        return []
    wanted, ruled_out = picks_in(view.asked, choices, view.options, view.user)
    if wanted == [chosen]:
        return []
    if chosen in ruled_out and chosen not in wanted:
        return choices
    recent = RecentMessages.of(view, TURNS)
    if wanted and chosen not in wanted:
        # They may be naming a second record, beside one that they have accepted or had changed.
        is_accepted = named_by(recent.offer, choices, view.user) == [chosen]
        is_among_more = picks_without_naming(Utterance(view.asked, view.user)) and not view.options
        return [] if is_accepted or is_among_more or recent.has_written else choices
    if ruled_out:
        return []
    clues = _telling_clues(view, call, choices, chosen)
    return [choices[n] for n in _not_told_apart(choices.index(chosen), clues, recent, view.user)]


def _not_told_apart(
    own: int, clues: list[set[Clue]], recent: RecentMessages, user: User
) -> list[int]:
    """Looks back for a mention that fits the chosen one, number `own`, better than any other."""
    fitting, is_accepted = list(range(len(clues))), False
    for text in recent.by_anyone:
        heard = heard_in(text, user)
        hits = {n: found for n in fitting if (found := clues[n] & heard)}
        best = [n for n in hits if not any(hits[n] < other for other in hits.values())]
        is_distinct = own in best and list(hits.values()).count(hits[own]) == 1
        if text in recent.by_user:
            message = Utterance(text, user)
            is_a_question = message.starts("looking_back") and "?" in message.tokens
            # A user who names two wants both.
            if is_distinct or (picks_without_naming(message) and not is_a_question):
                return []
            is_accepted = message.opens_with("yes", "ok")
            fitting = best if own in best else fitting
        # An assistant that names two has only listed them, until the user says yes.
        elif is_distinct and (len(best) == 1 or is_accepted):
            return []
    return fitting


def _telling_clues(
    view: TurnView, call: PreparedCall, choices: list[Choice], chosen: Choice
) -> list[set[Clue]]:
    """Less what all share, and less the new day or address, which doesn't say whose it is to be."""
    ids = [each.id for each in call.loaded]
    wanted = [value for value in call.arguments.values() if not isinstance(value, list | dict)]
    target = clues_in([str(value) for value in wanted if value not in ids], view.user)
    target -= clues_in([str(chosen.id), chosen.label], view.user)  # A reason may name the record.
    # A listing may be briefer than what the model has since read.
    reads = [each for each in view.calls if each.status == "success"]
    clues = []
    for each in choices:
        details = [read.data for read in reads if each.id in read.arguments.values()]
        clues.append(clues_in([str(each.id), each.label, each.shown, details], view.user))
    untelling = set.intersection(*clues) | target
    return [each - untelling for each in clues]


def _numbered(options: list[Choice]) -> list[str]:
    """Options that share a label get their ids too."""
    labels = Counter(each.label for each in options)
    texts = [it.label if labels[it.label] == 1 else f"{it.label} ({it.id})" for it in options]
    return [f"{number}. {visible(text)}" for number, text in enumerate(texts, 1)]
