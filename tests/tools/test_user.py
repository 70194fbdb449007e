from dataclasses import asdict, dataclass

import pytest

from recado import ConfigError, User, anyone, write
from recado.user import localized, plain_user, stored_user


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"id": ""}, "needs an id"),
        ({"id": " "}, "needs an id"),
        ({"id": 7}, "id is text"),
        ({"id": "a\x00"}, "id is text"),
        ({"id": "a" * 256}, "255"),
        ({"tenant": None}, "tenant is text"),
        ({"scopes": None}, "scopes"),
        ({"scopes": [1]}, "scopes"),
        ({"scopes": {"admin": False}}, "scopes"),
        ({"locale": "klingon"}, "Unknown locale"),
        ({"locale": "xx-AR"}, "Unknown locale"),
        ({"locale": ""}, "Unknown locale"),
        ({"locale": ["es"]}, "locale"),
        ({"timezone": "Mars/Olympus"}, "Unknown time zone"),
        ({"timezone": "America"}, "Unknown time zone"),
        ({"timezone": "../UTC"}, "Unknown time zone"),
        ({"timezone": None}, "timezone"),
    ],
)
def test_a_malformed_user_is_refused(fields, named):
    with pytest.raises(ConfigError, match=named):
        User(**{"id": "ana", **fields})


@pytest.mark.parametrize("locale", ["es", "es-AR", "es_MX", "es-419", "ES-es", "es-JP"])
def test_a_locale_is_understood_as_browsers_send_it(locale):
    assert User("ana", locale=locale).conventions.language == "es"


def test_identity_is_tenant_plus_id():
    assert {User("ana", "a", ["x"], "es"), User("ana", "a")} == {User("ana", "a")}
    assert User("ana", "a") != User("ana", "b")


def test_scopes_in_one_string_are_not_matched_by_substring():
    assert User("ana", scopes="orders:read admin").scopes == ("orders:read", "admin")


class Customer(User): ...


@dataclass(frozen=True, slots=True)
class Employee(User):
    desk: str = "sales"


class Member(User):
    def __init__(self, row):
        super().__init__(row["name"], scopes=["a"])
        self.row = row


@pytest.mark.parametrize("user", [Customer("ana"), Employee("ana"), Member({"name": "ana"})])
def test_a_subclass_is_the_same_person_and_only_its_common_fields_are_stored(user):
    assert user == User("ana") == Employee("ana", desk="other") == user
    assert len({user, User("ana"), Employee("ana", desk="other")}) == 1
    assert user != User("ana", "other")
    assert asdict(plain_user(user)).keys() == asdict(User("ana")).keys()
    assert stored_user(asdict(user)).scopes == user.scopes

    abroad = localized(user, User("ben", locale="es", timezone="Europe/Madrid"))
    assert (type(abroad), abroad.id, abroad.timezone) == (type(user), "ana", "Europe/Madrid")
    assert getattr(abroad, "row", None) is getattr(user, "row", None)


async def test_a_subclass_approves_their_own_proposal(start):
    bench, ana = await start(write(lambda: None, name="pay", allow=anyone)), Customer("ana")
    proposal = await bench.propose("pay", ana)
    assert (await bench.assistant.approve(proposal.id, user=ana)).receipts[0].state == "succeeded"
