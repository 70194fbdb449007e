"""What the assistant may do. Each call has one `Session`, which commits before its receipt."""

from decimal import Decimal
from typing import Annotated, Any

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from examples.airline.models import Booking, Cabin, Charge, Flight, PaymentMethod
from recado import Effect, Refused, Resource, Stale, Tool, User, anyone, read, write

BAG_FEES = {Cabin.ECONOMY: Decimal("40.00"), Cabin.BUSINESS: Decimal("15.00")}


def load_flight(id: str, session: Session) -> Flight | None:
    return session.get(Flight, id)


def load_booking(id: int, session: Session) -> Booking | None:
    return session.get(Booking, id)


def load_method(id: str, session: Session) -> PaymentMethod | None:
    return session.get(PaymentMethod, id)


def bookings_of(user: User, session: Session) -> list[Booking]:
    return list(session.scalars(select(Booking).filter_by(customer_id=user.id)))


def methods_of(user: User, session: Session) -> list[PaymentMethod]:
    return list(session.scalars(select(PaymentMethod).filter_by(customer_id=user.id)))


def owns(user: User, row: Booking | PaymentMethod) -> bool:
    return row.customer_id == user.id


AnyFlight = Annotated[
    Flight,
    Resource(
        load=load_flight,
        allow=lambda user, flight: True,
        label=lambda flight: f"{flight.id}, {flight.route}",
        show=lambda it: {
            "id": it.id,
            "route": it.route,
            "day": it.day,
            "fares": {cabin: it.fare(cabin) for cabin in Cabin},
        },
    ),
]
MyBooking = Annotated[
    Booking,
    Resource(
        load=load_booking,
        allow=owns,
        version=lambda booking: booking.version,
        choices=bookings_of,
        label=lambda booking: f"booking {booking.id} ({booking.flight.route})",
        show=lambda it: {"id": it.id, "flight": it.flight, "cabin": it.cabin, "bags": it.bags},
    ),
]
MyMethod = Annotated[
    PaymentMethod,
    Resource(
        load=load_method,
        allow=owns,
        choices=methods_of,
        label=lambda method: method.name,
        show=lambda it: {"id": it.id, "name": it.name, "balance": it.balance},
    ),
]
Wallet = Annotated[list[MyMethod], Field(min_length=1, description="Charged in this order.")]


def per_customer(user: User) -> str:
    """While one sale is unsettled the customer can't start another, whatever its arguments."""
    return f"sales:{user.id}"


@read(allow=anyone, trusted=True)
def find_flights(city: str, session: Session) -> list[Flight]:
    """List the flights from or to a city, with their fares in dollars."""
    return list(session.scalars(select(Flight).where(Flight.route.icontains(city))))


@write(
    confirm="Move {booking} to {flight} on {flight.day}, for ${quote} more on {pay_with}?",
    done="Booking {result.id} is now on flight {result.flight.id}. Charged ${quote}.",
    lock=per_customer,
    idempotent=True,
)
def change_flight(
    booking: MyBooking, flight: AnyFlight, pay_with: Wallet, session: Session, effect: Effect
) -> Booking:
    """Move a booking to another flight on the same route."""
    charge(booking, pay_with, session, effect)
    booking.flight = flight
    booking.fare += effect.quote
    return booking


@change_flight.check
def same_route(booking: Booking, flight: Flight) -> None:
    if flight is booking.flight or flight.route != booking.flight.route:
        raise Refused("A booking can only move to another flight on its route.")


@change_flight.quote
def fare_difference(booking: Booking, flight: Flight) -> Decimal:
    return max(flight.fare(booking.cabin) - booking.fare, Decimal("0.00"))


@write(
    confirm="Add {bags} bag(s) to {booking}, for ${quote} on {pay_with}?",
    done="Booking {result.id} now has {result.bags} bag(s). Charged ${quote}.",
    lock=per_customer,
    idempotent=True,
)
def add_bags(
    booking: MyBooking,
    bags: Annotated[int, Field(ge=1, le=5)],
    pay_with: Wallet,
    session: Session,
    effect: Effect,
) -> Booking:
    """Add checked bags to a booking."""
    charge(booking, pay_with, session, effect)
    booking.bags += bags
    return booking


@add_bags.quote
def bag_fee(booking: Booking, bags: int) -> Decimal:
    return BAG_FEES[booking.cabin] * bags


@write(
    confirm="Book {flight} on {flight.day} in {cabin}, for ${quote} on {pay_with}?",
    done="Booking {result.id} is confirmed, on flight {result.flight.id}. Charged ${quote}.",
    lock=per_customer,
    idempotent=True,
)
def book_trip(
    flight: AnyFlight, cabin: Cabin, pay_with: Wallet, session: Session, effect: Effect
) -> Booking:
    """Book a seat on a flight."""
    booking = Booking(customer_id=effect.user.id, flight=flight, cabin=cabin, fare=effect.quote)
    charge(booking, pay_with, session, effect)
    session.flush()  # The receipt needs the new id.
    return booking


@book_trip.quote
def fare(flight: Flight, cabin: Cabin) -> Decimal:
    return flight.fare(cabin)


def charge(
    booking: Booking, methods: list[PaymentMethod], session: Session, effect: Effect
) -> None:
    """Take the amount that was approved. A refusal rolls the whole call back."""
    if booking.version != effect.version:
        raise Stale("The booking has changed.")
    due: Decimal = effect.quote
    for method in dict.fromkeys(methods):
        amount = due
        if method.balance is not None:
            amount = min(due, method.balance)
            method.balance -= amount
        session.add(Charge(key=effect.key, method_id=method.id, booking=booking, amount=amount))
        due -= amount
    if due:
        raise Refused(f"That leaves ${due} unpaid. Add another payment method.")


@change_flight.reconcile
@add_bags.reconcile
@book_trip.reconcile
def find_sale(effect: Effect, session: Session) -> Booking | None:
    return session.scalar(select(Booking).join(Charge).where(Charge.key == effect.key))


TOOLS: list[Tool[..., Any]] = [find_flights, change_flight, add_bags, book_trip]
