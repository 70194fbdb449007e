"""The airline's own tables. They know nothing of the assistant."""

from datetime import date, timedelta
from decimal import Decimal
from enum import StrEnum

from sqlalchemy import Engine, ForeignKey, Numeric
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, relationship

Money = Numeric[Decimal](10, 2)


class Cabin(StrEnum):
    ECONOMY = "economy"
    BUSINESS = "business"


class Base(DeclarativeBase):
    pass


class Customer(Base):
    __tablename__ = "customers"

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    token: Mapped[str] = mapped_column(unique=True)


class Flight(Base):
    __tablename__ = "flights"

    id: Mapped[str] = mapped_column(primary_key=True)
    route: Mapped[str]
    day: Mapped[date]
    economy: Mapped[Decimal] = mapped_column(Money)
    business: Mapped[Decimal] = mapped_column(Money)

    def fare(self, cabin: Cabin) -> Decimal:
        return self.business if cabin is Cabin.BUSINESS else self.economy


class Booking(Base):
    __tablename__ = "bookings"

    id: Mapped[int] = mapped_column(primary_key=True)
    customer_id: Mapped[str] = mapped_column(ForeignKey(Customer.id))
    flight_id: Mapped[str] = mapped_column(ForeignKey(Flight.id))
    flight: Mapped[Flight] = relationship()
    cabin: Mapped[Cabin]
    fare: Mapped[Decimal] = mapped_column(Money)
    bags: Mapped[int] = mapped_column(default=0)
    version: Mapped[int] = mapped_column()

    __mapper_args__ = {"version_id_col": version}  # noqa: RUF012


class PaymentMethod(Base):
    __tablename__ = "payment_methods"

    id: Mapped[str] = mapped_column(primary_key=True)
    customer_id: Mapped[str] = mapped_column(ForeignKey(Customer.id))
    name: Mapped[str]
    balance: Mapped[Decimal | None] = mapped_column(Money)  # Only gift cards have one.


class Charge(Base):
    """Its primary key is what stops one sale from being committed twice."""

    __tablename__ = "charges"

    key: Mapped[str] = mapped_column(primary_key=True)
    method_id: Mapped[str] = mapped_column(ForeignKey(PaymentMethod.id), primary_key=True)
    booking_id: Mapped[int] = mapped_column(ForeignKey(Booking.id))
    booking: Mapped[Booking] = relationship()
    amount: Mapped[Decimal] = mapped_column(Money)


def seed(engine: Engine) -> None:
    """Create the tables and, the first time, some sample rows."""
    Base.metadata.create_all(engine)
    with Session(engine) as session, session.begin():
        if session.get(Customer, "ana"):
            return
        soon, later = (date.today() + timedelta(days) for days in (7, 8))
        session.add_all(
            [
                Customer(id="ana", name="Ana", token="ana-token"),
                Customer(id="bob", name="Bob", token="bob-token"),
                Flight(id="RC100", route="Lima to Madrid", day=soon, economy=400, business=900),
                Flight(id="RC102", route="Lima to Madrid", day=later, economy=460, business=990),
                Flight(id="RC200", route="Madrid to Rome", day=later, economy=120, business=300),
            ]
        )
        session.flush()
        session.add_all(
            [
                PaymentMethod(id="visa", customer_id="ana", name="Visa 4242"),
                PaymentMethod(id="gift", customer_id="ana", name="Gift card", balance=50),
                PaymentMethod(id="amex", customer_id="bob", name="Amex 0005"),
                Booking(id=1, customer_id="ana", flight_id="RC100", cabin=Cabin.ECONOMY, fare=400),
                Booking(id=2, customer_id="bob", flight_id="RC100", cabin=Cabin.BUSINESS, fare=900),
            ]
        )
