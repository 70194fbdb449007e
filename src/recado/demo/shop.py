"""The shop's own database: products, customers and orders of two tenants."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from recado import Refused, Stale, User
from recado.demo.home import home
from recado.text import fold

_TABLES = """
CREATE TABLE products (tenant, sku, name, price, stock, PRIMARY KEY (tenant, sku));
CREATE TABLE customers (tenant, id, name, PRIMARY KEY (tenant, id));
CREATE TABLE orders (id PRIMARY KEY, tenant, customer, item, total, status, placed, refunded,
    version);
CREATE TABLE operations (key PRIMARY KEY)
"""
_PRODUCTS = [
    ("casa", "SIL-100", "silla de roble / oak chair", "89.90", 12),
    ("casa", "LAM-200", "lámpara de pie / floor lamp", "45.50", 3),
    ("casa", "MES-300", "mesa de comedor / dining table", "420.00", 0),
    ("casa", "ALF-400", "alfombra de lana / wool rug", "130.00", 7),
    ("nordic", "SIL-100", "birch chair", "120.00", 40),
    ("nordic", "DSK-500", "standing desk", "610.00", 5),
]
_CUSTOMERS = [("casa", "ana", "Ana"), ("casa", "ben", "Ben"), ("nordic", "ana", "Ana Berg")]
_ORDERS = [  # The last number is how many days ago the order was placed.
    ("P-1001", "casa", "ana", "mesa de comedor", "420.00", "delivered", 60),
    ("P-1002", "casa", "ana", "silla de roble", "89.90", "shipped", 6),
    ("P-1003", "casa", "ana", "lámpara de pie", "45.50", "shipped", 4),
    ("P-1004", "casa", "ana", "alfombra de lana", "130.00", "paid", 1),
    ("P-2001", "casa", "ben", "dining table", "420.00", "shipped", 5),
    ("P-2002", "casa", "ben", "oak chair", "89.90", "shipped", 3),
    ("P-2003", "casa", "ben", "wool rug", "130.00", "paid", 1),
    ("P-9001", "nordic", "ana", "standing desk", "610.00", "paid", 2),
]


@dataclass(frozen=True)
class Product:
    sku: str
    name: str
    price: Decimal
    stock: int


@dataclass(frozen=True)
class Order:
    id: str
    tenant: str
    customer: str
    item: str
    total: Decimal
    status: str
    placed: date
    refunded: Decimal
    version: int


class Shop:
    def product(self, tenant: str, sku: str) -> Product:
        with _transaction() as db:
            rows = db.execute(
                "SELECT sku, name, price, stock FROM products WHERE tenant = ?", [tenant]
            )
            products = {
                sku: Product(sku, name, Decimal(price), stock) for sku, name, price, stock in rows
            }
        for each in products.values():
            if _singular(sku) in _singular(f"{each.sku} {each.name}") and len(sku.strip()) > 2:
                return each
        known = "; ".join(f"{each.sku} is {each.name}" for each in products.values())
        raise Refused(f"No such SKU. Try again with one of these: {known}.")

    def order(self, id: str) -> Order | None:
        with _transaction() as db:
            return next(_orders(db, "id = ?", id), None)

    def recent_orders(self, user: User) -> list[Order]:
        with _transaction() as db:
            mine = "tenant = ? AND customer = ? ORDER BY placed DESC LIMIT 3"
            return list(_orders(db, mine, user.tenant, user.id))

    def require_cancellable(self, order: Order, user: User) -> None:
        if order.status != "paid":
            raise _refusal(user, "It has shipped, or is cancelled.", "Ya fue enviado o cancelado.")

    def require_refundable(self, order: Order, amount: Decimal, user: User) -> None:
        if amount > (left := order.total - order.refunded):
            raise _refusal(user, f"At most ${left} can be refunded.", f"El máximo es ${left}.")

    def cancel(self, id: str, key: str, if_version: int) -> Order:
        with _transaction() as db:
            if _is_new(db, id, key, if_version):
                db.execute("UPDATE orders SET status = 'cancelled' WHERE id = ?", [id])
            return next(_orders(db, "id = ?", id))

    def refund(self, id: str, amount: Decimal, key: str, if_version: int) -> Order:
        with _transaction() as db:
            if _is_new(db, id, key, if_version):
                refunded = next(_orders(db, "id = ?", id)).refunded + amount
                db.execute("UPDATE orders SET refunded = ? WHERE id = ?", [str(refunded), id])
            return next(_orders(db, "id = ?", id))


def _singular(name: str) -> str:
    return " ".join(word.removesuffix("s") for word in fold(name).split())


def _refusal(user: User, english: str, spanish: str) -> Refused:
    return Refused(spanish if user.locale.startswith("es") else english)


def _is_new(db: sqlite3.Connection, id: str, key: str, version: int) -> bool:
    """The key is stored in the transaction of the change, so a resend changes nothing twice."""
    if not db.execute("INSERT OR IGNORE INTO operations VALUES (?)", [key]).rowcount:
        return False
    bump = "UPDATE orders SET version = version + 1 WHERE id = ? AND version = ?"
    if not db.execute(bump, [id, version]).rowcount:
        raise Stale
    return True


def _orders(db: sqlite3.Connection, where: str, *values: str) -> Iterator[Order]:
    for row in db.execute(f"SELECT * FROM orders WHERE {where}", values).fetchall():
        id, tenant, customer, item, total, status, placed, refunded, version = row
        day = date.fromisoformat(placed)
        yield Order(
            id, tenant, customer, item, Decimal(total), status, day, Decimal(refunded), version
        )


@contextmanager
def _transaction() -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(home() / "shop.db", isolation_level=None)) as db, db:
        db.execute("BEGIN IMMEDIATE")
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            _fill(db)
        yield db


def _fill(db: sqlite3.Connection) -> None:
    for table in _TABLES.split(";"):
        db.execute(table)
    db.executemany("INSERT INTO products VALUES (?, ?, ?, ?, ?)", _PRODUCTS)
    db.executemany("INSERT INTO customers VALUES (?, ?, ?)", _CUSTOMERS)
    orders = [(*order, str(date.today() - timedelta(ago))) for *order, ago in _ORDERS]
    db.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?, '0', 1)", orders)


shop = Shop()
