"""Conversations that wait for a person, who has each, and what that person wrote."""

from typing import NamedTuple

from sqlalchemy import bindparam, select

from recado.store.sql import Statement, Tx, given, matching
from recado.store.tables import answers, conversations

ASSISTANT = ""  # In an operator's place, on the line which says that the assistant is back.


class Answer(NamedTuple):
    id: str
    at: float
    operator: str
    said: str


_ANSWERS = select(*(answers.c[name] for name in Answer._fields))
_TAKE = Statement(
    conversations.update().where(*matching(conversations, "id")).values(given("taken_by"))
)
_ADD = Statement(answers.insert().values(given(*answers.c.keys())))
_GET = Statement(_ANSWERS.where(*matching(answers, "conversation", "id")))
_BETWEEN = Statement(
    _ANSWERS.where(
        *matching(answers, "conversation"),
        answers.c.at >= bindparam("start", None),
        answers.c.at < bindparam("end", None),
    ).order_by(answers.c.at)
)


def take(tx: Tx, conversation: str, operator: str) -> None:
    tx.run(_TAKE, is_id=conversation, taken_by=operator)


def add_answer(tx: Tx, conversation: str, answer: Answer) -> None:
    tx.run(_ADD, conversation=conversation, **answer._asdict())


def answer(tx: Tx, conversation: str, id: str) -> Answer | None:
    rows = tx.rows(_GET, is_conversation=conversation, is_id=id)
    return Answer(*rows[0]) if rows else None


def answers_in(tx: Tx, conversation: str, start: float, end: float) -> list[Answer]:
    rows = tx.rows(_BETWEEN, is_conversation=conversation, start=start, end=end)
    return [Answer(*row) for row in rows]
