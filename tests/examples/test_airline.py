import threading
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import create_engine, event, select, text
from sqlalchemy.orm import Session

from examples.airline import tools
from examples.airline.app import create_app
from examples.airline.models import Booking, Cabin, Charge, Flight, PaymentMethod, seed
from recado import Effect, User
from recado.testing import call
from tests.examples.processes import eventually

CHANGE = call("change_flight", booking=1, flight="RC102", pay_with=["visa"])
BAGS = call("add_bags", booking=1, bags=2, pay_with=["visa"])
BOOK = call("book_trip", flight="RC200", cabin="economy", pay_with=["visa"])


class Airline:
    """The API as Ana uses it, and the database as it really is."""

    def __init__(self, http, engine):
        self.http = http
        self.engine = engine

    def post(self, path, user="ana", headers=(), **body):
        headers = {"Authorization": f"Bearer {user}-token", **dict(headers)}
        return self.http.post(path, json=body, headers=headers)

    def say(self, text, **more):
        return self.post("/chat", text=text, **more).raise_for_status().json()

    def approve(self, reply, **more):
        [proposal] = reply["proposals"]
        return self.post(f"/proposals/{proposal['id']}/approve", **more).raise_for_status().json()

    def sql(self, statement):
        with self.engine.begin() as connection:
            result = connection.execute(text(statement))
            return [tuple(row) for row in result] if result.returns_rows else None

    @property
    def charges(self):
        return self.sql("SELECT method_id, amount FROM charges ORDER BY rowid")


@pytest.fixture
def engine(tmp_path):
    engine = create_engine(f"sqlite:///{tmp_path / 'airline.db'}")
    seed(engine)
    yield engine
    engine.dispose()


@pytest.fixture
def airline(model, engine, store):
    with TestClient(create_app(model, engine, store)) as http:
        yield Airline(http, engine)


def states(reply):
    return [receipt["state"] for receipt in reply["receipts"]]


def break_next_sale(engine, monkeypatch, *, committed):
    """The connection drops at the sale's COMMIT, and stays down until the event is cleared."""
    commit, selling, down = engine.dialect.do_commit, set(), threading.Event()

    @event.listens_for(engine, "before_cursor_execute")
    def watch(connection, cursor, statement, *rest):
        if down.is_set() and "charges" in statement:
            raise ConnectionError
        if statement.startswith("INSERT INTO charges"):
            selling.add(threading.get_ident())

    def drop(connection):
        if threading.get_ident() not in selling:
            return commit(connection)
        monkeypatch.undo()
        connection.commit() if committed else connection.rollback()
        down.set()
        raise ConnectionError

    monkeypatch.setattr(engine.dialect, "do_commit", drop)
    return down


def test_a_flight_change_shows_the_fare_difference_and_charges_it_on_approval(airline, model):
    model.then(CHANGE)
    asked = airline.say("Move me to RC102, on my Visa")
    assert "for $60.00 more on Visa 4242?" in asked["text"]
    assert airline.charges == []

    assert airline.approve(asked)["text"] == "Booking 1 is now on flight RC102. Charged $60.00."
    assert airline.sql("SELECT flight_id, fare FROM bookings WHERE id = 1") == [("RC102", 460)]
    assert airline.charges == [("visa", 60)]


def test_a_change_to_another_route_is_refused_before_anyone_is_asked(airline, model):
    model.then(call("change_flight", booking=1, flight="RC200", pay_with=["visa"]), "I can't.")
    assert airline.say("Move me to RC200, on my Visa")["proposals"] == []
    assert model.results[0]["status"] == "refused"


@pytest.mark.parametrize(
    ("user", "booking", "card", "fee"), [("ana", 1, "visa", 80), ("bob", 2, "amex", 30)]
)
def test_the_fee_for_bags_depends_on_the_cabin(airline, model, user, booking, card, fee):
    model.then(call("add_bags", booking=booking, bags=2, pay_with=[card]))
    asked = airline.say(f"Two bags, on my {card}", user=user)
    assert f"${fee}.00" in asked["text"]
    airline.approve(asked, user=user)
    assert airline.charges == [(card, fee)]


def test_a_trip_is_paid_with_a_list_of_payment_methods_in_order(airline, model):
    model.then(call("book_trip", flight="RC200", cabin="economy", pay_with=["gift", "visa"]))
    asked = airline.say("Book RC200 with my gift card, and the rest on the Visa")
    assert "for $120.00 on Gift card, Visa 4242?" in asked["text"]
    assert "Booking 3 is confirmed" in airline.approve(asked)["text"]
    assert airline.charges == [("gift", 50), ("visa", 70)]


def test_one_foreign_payment_method_in_the_list_stops_the_booking(airline, model):
    model.then(call("book_trip", flight="RC200", cabin="economy", pay_with=["gift", "amex"]), "No.")
    assert airline.say("Book RC200 with my gift card and the Amex")["proposals"] == []
    assert model.results[0]["status"] == "not_found"


def test_a_payment_that_falls_short_is_rolled_back(airline, model):
    model.then(call("book_trip", flight="RC200", cabin="economy", pay_with=["gift", "gift"]))
    reply = airline.approve(airline.say("Book RC200 with my gift card"))
    assert states(reply) == ["failed"]
    assert "$70.00 unpaid" in reply["text"]
    assert airline.sql("SELECT balance FROM payment_methods WHERE id = 'gift'") == [(50,)]
    assert airline.sql("SELECT count(*) FROM bookings") == [(2,)]


def test_two_changes_to_one_booking_in_one_message_are_both_done_in_order(airline, model):
    model.then([CHANGE, BAGS], BAGS, "Have a good trip.")
    first = airline.say("Move me to RC102 and add two bags, on my Visa")
    assert [each["status"] for each in first["calls"]] == ["pending", "blocked"]

    second = airline.approve(first)
    assert (states(second), second["status"]) == (["succeeded"], "needs_approval")
    assert states(airline.approve(second)) == ["succeeded"]
    assert airline.sql("SELECT flight_id, bags FROM bookings WHERE id = 1") == [("RC102", 2)]
    assert airline.charges == [("visa", 60), ("visa", 80)]


@pytest.mark.parametrize(("step", "new_price"), [(CHANGE, 100), (BOOK, 160)])
def test_a_fare_that_rises_before_approval_is_shown_before_it_is_charged(
    airline, model, step, new_price
):
    model.then(step)
    asked = airline.say("That flight, on my Visa")
    airline.sql("UPDATE flights SET economy = economy + 40")

    again = airline.approve(asked)
    assert (states(again), airline.charges) == (["stale"], [])
    assert f"${new_price}.00" in again["proposals"][0]["summary"]
    assert states(airline.approve(again)) == ["succeeded"]
    assert airline.charges == [("visa", new_price)]


@pytest.mark.parametrize("committed", [True, False])
async def test_a_booking_whose_answer_was_lost_is_made_once_whatever_the_model_retries(
    airline, model, monkeypatch, committed
):
    model.then(BOOK)
    asked = airline.say("Book RC200 on my Visa")
    down = break_next_sale(airline.engine, monkeypatch, committed=committed)
    assert states(airline.approve(asked)) == ["uncertain"]

    for conversation in (asked["conversation"], None):
        model.then(call("book_trip", flight="RC102", cabin="business", pay_with=["gift"]), "Wait.")
        retry = airline.say("Try again with the gift card", conversation=conversation)
        assert (retry["calls"][0]["status"], retry["proposals"]) == ("blocked", [])

    down.clear()
    await eventually(lambda: states(airline.approve(asked)) == ["succeeded"])
    assert "Booking 3 is confirmed" in airline.approve(asked)["text"]
    assert airline.sql("SELECT flight_id FROM bookings WHERE id > 2") == [("RC200",)]
    assert airline.charges == [("visa", 120)]


def test_an_edit_that_races_the_commit_is_a_refusal_and_charges_nothing(
    airline, model, monkeypatch
):
    def after_another_edit(*arguments, charge=tools.charge):
        airline.sql("UPDATE bookings SET version = version + 1")
        charge(*arguments)

    model.then(BAGS)
    asked = airline.say("Two bags, on my Visa")
    monkeypatch.setattr(tools, "charge", after_another_edit)
    reply = airline.approve(asked)
    assert (states(reply), airline.charges) == (["failed"], [])
    assert "changed at the same moment" in reply["text"]


def test_the_model_sees_the_chosen_fields_of_a_flight(airline, model):
    model.then(call("find_flights", city="rome"), "There is one.")
    airline.say("Flights to Rome?")
    [flight] = model.results[0]["data"]
    assert flight.keys() == {"id", "route", "day", "fares"}
    assert flight["fares"] == {"economy": "120.00", "business": "300.00"}


def test_only_the_customer_can_decide_their_proposal(airline, model):
    model.then(BAGS)
    path = f"/proposals/{airline.say('Two bags, on my Visa')['proposals'][0]['id']}"
    assert airline.post(f"{path}/approve", user="nobody").status_code == 401
    assert airline.post(f"{path}/approve", user="bob").status_code == 404
    assert states(airline.post(f"{path}/reject").json()) == ["rejected"]
    assert airline.post(f"{path}/approve").status_code == 409
    assert airline.charges == []


def test_a_repeated_request_gets_the_same_reply(airline, model):
    model.then(BAGS)
    first, second = (
        airline.say("Two bags, on my Visa", headers={"Idempotency-Key": "k"}) for _ in range(2)
    )
    assert first == second
    assert datetime.fromisoformat(first["proposals"][0]["expires_at"]) > datetime.now(UTC)


def test_a_conversation_keeps_the_instructions_that_its_user_started_with(airline, model):
    model.then(*["Hello."] * 4)
    conversation = airline.say("Hi")["conversation"]
    airline.sql("UPDATE customers SET name = 'Anita' WHERE id = 'ana'")
    airline.say("Hi again", conversation=conversation)
    airline.say("Hi")
    airline.say("Hi", user="bob")
    openings = [request.instructions.partition(",")[0] for request in model.requests]
    assert openings == ["You help Ana", "You help Ana", "You help Anita", "You help Bob"]


def test_context_travels_with_one_message_only(airline, model):
    model.then("Hello.", "Hello.")
    conversation = airline.say("Hi", page="/baggage")["conversation"]
    airline.say("Hi again", conversation=conversation)
    assert ["/baggage" in each.messages[-1].text for each in model.requests] == [True, False]
    assert model.requests[0].instructions == model.requests[1].instructions


def test_tools_and_hooks_stay_callable_without_an_assistant(engine):
    with Session(engine) as session:
        booking, visa = session.get_one(Booking, 1), session.get_one(PaymentMethod, "visa")
        effect = Effect("key", booking.version, {}, tools.bag_fee(booking, 2), User("ana"))
        assert tools.add_bags(booking, 2, [visa], session, effect).bags == 2
        assert session.scalars(select(Charge.amount)).all() == [Decimal(80)]
        assert tools.find_sale(effect, session) is booking
        assert tools.find_flights("Rome", session) == [session.get(Flight, "RC200")]
        assert tools.fare(booking.flight, Cabin.BUSINESS) == 900
