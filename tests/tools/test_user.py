import pytest

from recado import ConfigError, User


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
