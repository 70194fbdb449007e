"""A receipt agrees with what a real SQLAlchemy session stored, however it was provided."""

from dataclasses import dataclass
from typing import Annotated

import pytest
from pydantic import BaseModel, ConfigDict, Field, computed_field
from sqlalchemy import create_engine, func, insert, select, text
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, sessionmaker

from recado import Assistant, Resource, User, anyone, read, write
from recado.testing import Scripted

ANA = User("ana")


class Base(DeclarativeBase):
    pass


class Visit(Base):
    __tablename__ = "visits"
    id: Mapped[int] = mapped_column(primary_key=True)


@write(allow=anyone, auto=True, done="Booked #{result[0].id}.")
def book(session: Session):
    session.add(visit := Visit())
    return [visit]


@write(allow=anyone, auto=True)
def book_in_sql(session: Session) -> None:
    session.execute(text("INSERT INTO visits DEFAULT VALUES"))


@write(allow=anyone, auto=True)
def book_and_commit(session: Session) -> None:
    session.add(Visit())
    session.commit()


@write(allow=anyone, auto=True)
def book_on_the_connection(session: Session) -> None:
    session.connection().execute(insert(Visit))


@write(allow=anyone, auto=True)
def book_in_a_savepoint(session: Session) -> None:
    session.add(Visit(id=1))  # Before the savepoint, since SQLite's driver begins only on a write.
    with session.begin_nested():
        session.get(Visit, 1).id = 2


@pytest.fixture
def sessions(tmp_path):
    engine = create_engine(f"sqlite:///{tmp_path / 'app.db'}")
    Base.metadata.create_all(engine)
    yield sessionmaker(engine)
    engine.dispose()


@pytest.mark.parametrize(
    ("factory", "tool", "state", "rows"),
    [
        ("begin", book, "succeeded", 1),
        ("bare", book, "succeeded", 1),
        ("bare", book_in_sql, "succeeded", 1),
        ("bare", book_on_the_connection, "succeeded", 1),
        ("bare", book_in_a_savepoint, "succeeded", 1),
        ("begin", book_in_a_savepoint, "succeeded", 1),
        ("closing", book, "uncertain", 0),
        ("closing", book_on_the_connection, "uncertain", 0),
        ("closing", book_in_a_savepoint, "uncertain", 0),
        ("closing", book_in_sql, "uncertain", 0),
        ("closing", book_and_commit, "succeeded", 1),
    ],
)
async def test_a_success_means_that_the_session_committed(
    store, sessions, factory, tool, state, rows
):
    def closing():
        with sessions() as session:
            yield session

    provide = {Session: {"begin": sessions.begin, "bare": sessions, "closing": closing}[factory]}
    async with Assistant(Scripted(), tools=[tool], store=store, provide=provide) as assistant:
        [receipt] = (await assistant.call(tool.options.name, user=ANA)).receipts
    with sessions() as session:
        assert (receipt.state, session.scalar(select(func.count(Visit.id)))) == (state, rows)
    if tool is book and rows:
        assert receipt.text == "Booked #1."


@dataclass
class Patient:
    id: str
    secret: str = "hidden"


class Aliased(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True)
    patient: Patient = Field(serialization_alias="who")


class Computed(BaseModel):
    @computed_field
    def patient(self) -> Patient:
        return Patient("1")


@pytest.mark.parametrize(
    ("kind", "wrap"),
    [
        (Patient, lambda it: Aliased(patient=it)),
        (Patient, lambda it: [Computed()]),
        (dict, lambda it: [dict(it)]),
    ],
)
async def test_show_holds_under_an_alias_in_a_computed_field_and_for_a_copy(store, kind, wrap):
    resource = Resource(
        load=lambda id: kind(id=id, secret="hidden"),
        allow=lambda user, it: True,
        show=lambda it: "shown",
    )

    @read
    def look(patient: Annotated[kind, resource]):
        return wrap(patient)

    async with Assistant(Scripted(), tools=[look], store=store) as assistant:
        data = repr((await assistant.call("look", {"patient": "1"}, user=ANA)).calls[0].data)
    assert ("shown" in data, "hidden" in data) == (True, False)
