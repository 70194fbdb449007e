"""What a token's claims say: whom it is for, and who its user is. No signature is checked here."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from recado.errors import ConfigError
from recado.server.presets import ANY_CLIENT, PLAIN, Claims, Preset
from recado.user import User, locale_named

NO_TENANT = "none"  # As `tenant_claim`: everybody is in one tenant, whatever their tokens say.
_CLIENT_CLAIMS = {"azp", "client_id", "cid", "appid"}
_ASSIGNED_CLAIMS = ("permissions", "roles", "realm_access.roles")
_TENANT_LIKE = re.compile(
    r"(?:.*[/:.]|extension_)?(?:tid|(?:tenant|org|organi[sz]ation)s?(?:[_-]?(?:id|code))?"
    r"|(?:workspace|company)[_-]?id)|o\.id|.*:resourceowner:id",
    re.IGNORECASE,
)
_NOT_ABOUT_TENANTS = ("user_metadata", "unsafe_metadata", "resource_access", "act")


class Ambiguous(ValueError):
    """The token is sound, and a setting has to say how to read it."""


def claim(claims: Any, name: str) -> Any:
    """A dot goes inside an object, unless it is part of a name, as in `https://shop.example/org`."""
    if not isinstance(claims, Mapping):
        return None
    if name in claims:
        return claims[name]
    inside = (claim(claims[k], name[len(k) + 1 :]) for k in claims if name.startswith(f"{k}."))
    return next((each for each in inside if each is not None), None)


def audiences(claims: Claims, preset: Preset) -> set[str]:
    """Where an agent's token shares its `aud` with people's, it is for its client alone."""
    named = {each for name in preset.audience_claims for each in _texts(claims.get(name))}
    named = {preset.spell_audience(each) for each in named}
    if preset.marks_clients and (client := claims.get("client_id")):
        issuer = str(claims.get("iss"))
        shared = preset.audience.format(project=issuer.rpartition("/")[2])
        return named - {shared} | {*_texts(client), ANY_CLIENT}
    return named


@dataclass(frozen=True, slots=True)
class UserReader:
    preset: Preset
    audience: str | None
    tenant_claim: str | None
    scopes_claim: str | None
    own_tokens: bool  # Signed with a secret, so perhaps by the application itself.

    def __call__(self, claims: Claims) -> User:
        names = self.preset.user_claims
        return User(
            claims[next((name for name in names if name in claims), names[0])],
            self._tenant(claims),
            self._scopes(claims),
            _locale(claims.get("locale")),
            claims.get("zoneinfo") or "UTC",
        )

    def _tenant(self, claims: Claims) -> Any:
        if self.tenant_claim == NO_TENANT:
            return ""
        if self.tenant_claim:
            # Were it optional, a mistyped name would put all tenants in one.
            if (tenant := _one_tenant(claim(claims, self.tenant_claim))) == "":
                raise KeyError(self.tenant_claim)
            return tenant
        known = ((name, _one_tenant(claim(claims, name))) for name in self.preset.tenant_claims)
        source, tenant = next((each for each in known if each[1] != ""), (None, ""))
        for name, value in () if source == "tenant" else _tenant_like(claims):
            if not f"{name}.".startswith(f"{source}.") and str(value) != tenant:
                raise Ambiguous(
                    f"its claim {name!r} seems to name a tenant. To keep tenants apart by it, set "
                    f"RECADO_JWT_TENANT_CLAIM or JWT(tenant_claim=) to {name!r}. To have everybody "
                    f"in one, as the rows stored so far are, set it to {NO_TENANT!r}. If there are "
                    "such rows, first read 'Changing where tenants come from' in docs/identity.md"
                )
        return tenant

    def _scopes(self, claims: Claims) -> list[Any]:
        if self.scopes_claim:
            return _listed(claims, *self.scopes_claim.replace(",", " ").split())
        if self.preset is not PLAIN:
            names = (name.format(audience=self.audience) for name in self.preset.rights_claims)
            return _listed(claims, *names)
        asked = _listed(claims, "scope") or _listed(claims, "scp")
        if self.own_tokens and not claims.keys() & _CLIENT_CLAIMS:
            return asked
        # Many providers grant any scope that a client asks for.
        assigned = [each for name in _ASSIGNED_CLAIMS for each in _texts(claim(claims, name))]
        return [each for each in asked if not str(each).startswith("recado:") or each in assigned]


def ignored_scopes(claims: Claims, user: User) -> list[str]:
    """Those of Recado's own that the client asked for, and that the user didn't get."""
    asked = " ".join(_texts(claims.get("scope")) + _texts(claims.get("scp"))).split()
    return [each for each in asked if each.startswith("recado:") and each not in user.scopes]


def _texts(value: Any) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [each for each in values if each and isinstance(each, str)]


def _listed(claims: Claims, *names: str) -> list[Any]:
    found: list[Any] = []
    for name in names:
        value = claim(claims, name) or []
        if not isinstance(value, str | list):
            raise ValueError(f"its scopes in {name!r} are neither text nor a list")
        found += value.split() if isinstance(value, str) else value
    return list(dict.fromkeys(found))


def _one_tenant(value: Any) -> Any:
    """Keycloak gives a user's organizations as a list of names, or an object with those keys."""
    if isinstance(value, list) or (
        isinstance(value, Mapping) and all(isinstance(each, Mapping) for each in value.values())
    ):
        if len(value) > 1:
            raise ValueError("it names several tenants. Sign in to one of them")
        value = next(iter(value), None)
    return str(value) if type(value) is int else "" if value is None else value


def _tenant_like(claims: Claims) -> Iterator[tuple[str, Any]]:
    for outer, value in claims.items():
        inner = value if isinstance(value, Mapping) and outer not in _NOT_ABOUT_TENANTS else {}
        for name, each in [*((f"{outer}.{k}", v) for k, v in inner.items()), (outer, value)]:
            if each not in (None, "", [], {}) and _TENANT_LIKE.fullmatch(name):
                yield (f"{name}.id" if isinstance(each, Mapping) and "id" in each else name), each


def _locale(claim: Any) -> str:
    """People set it themselves, and an odd one mustn't lock them out. An odd time zone has to."""
    for tag in (str(claim), re.split("[^A-Za-z]", str(claim))[0]):
        with contextlib.suppress(ConfigError):
            locale_named(tag)
            return tag
    return "en"
