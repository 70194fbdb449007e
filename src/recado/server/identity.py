"""Who sends a request, from a JSON Web Token."""

import functools
import logging
import re
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import jwt
from starlette.requests import HTTPConnection

from recado.errors import ConfigError
from recado.server.claims import Ambiguous, UserReader, audiences, claim, ignored_scopes
from recado.server.keys import Keys
from recado.server.presets import PLAIN, PRESETS, Claims, Preset, preset_named
from recado.server.problems import Unauthorized
from recado.text import visible
from recado.user import User

log = logging.getLogger("recado")
SECRET_SIZES = {"HS256": 32, "HS384": 48, "HS512": 64}  # The least bytes, by RFC 7518.
PUBLIC = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
SKEW_SECONDS = 30  # The issuer's clock may be ahead of ours. Expiry gets no such allowance.
TRUST_SECONDS = 10  # Then a token is verified again, since its key may have been withdrawn.
REMEMBERED = 10_000
MAKE_SECRET = "Make one with: python -c 'import secrets; print(secrets.token_urlsafe({}))'"
_PLACEHOLDER = re.compile("secret|change|replace|password|example|random|12345678|abcdefgh", re.I)
_EVERY_TENANT = ("organizations", "common")  # In Entra's issuer, in place of one tenant's id.
_UNREADABLE = (jwt.PyJWTError, ValueError, TypeError, AttributeError, OverflowError)


@dataclass(frozen=True, slots=True)
class Verified:
    user: User
    until: float
    # Who the same token is with no provider or tenant claim set, if that is somebody else.
    former: User | None


def bearer(request: HTTPConnection) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def tokens_in(request: HTTPConnection) -> set[str]:
    """What has the shape of a JWT in its headers, cookies and query, less any signature."""
    places = [
        *request.headers.values(),
        *request.cookies.values(),
        *(value for _, value in request.query_params.multi_items()),
    ]
    words = re.findall(r"[\w.-]{60,}", unquote(" ".join(places)), re.ASCII)  # None is shorter.
    # A signature can be respelled so that a lenient decoder reads it and a strict one doesn't.
    return {".".join([*parts[:2], ""]) for word in words if len(parts := word.split(".")) > 2}


def refuse_audience(tokens: Iterable[str], audience: str, provider: str | None) -> None:
    if any(_claims_audience(each, audience, provider) for each in tokens):
        raise Unauthorized(f"A token for the audience {audience!r} is not valid here.")


@functools.lru_cache(maxsize=1024)
def _claims_audience(token: str, audience: str, provider: str | None) -> bool:
    """The signature isn't checked, so this is only ever a reason to refuse.

    With no `provider`, it is enough that any provider would read the token so.
    """
    try:
        claims = jwt.decode(token, options={"verify_signature": False})
    except jwt.PyJWTError:
        return False
    presets = [preset_named(provider)] if provider else PRESETS.values()
    return any(audience in audiences(claims, each) for each in presets)


def is_guessable(secret: str) -> bool:
    """A placeholder, or something short repeated. Less than one random secret in a million is."""
    pieces = {secret[start : start + 4] for start in range(len(secret) - 3)}
    return len(pieces) < 20 or _PLACEHOLDER.search(secret) is not None


class JWT:
    """An `auth` for bearer tokens: a `provider`'s, or any signed with `secret` or a listed key.

    `resource` and `scopes_supported` are what `/mcp` tells a client that has yet to log in.
    """

    def __init__(
        self,
        *,
        provider: str | None = None,
        secret: str | bytes | None = None,
        jwks_url: str | None = None,
        issuer: str | None = None,
        audience: str | None = None,
        tenant_claim: str | None = None,
        scopes_claim: str | None = None,
        algorithms: Sequence[str] | None = None,
        user: Callable[[Claims], User] | None = None,
        resource: str | None = None,
        scopes_supported: Sequence[str] | None = None,
    ) -> None:
        if not isinstance(audience, str | None):
            raise ConfigError("JWT takes one audience=, as text.")
        if user and (tenant_claim or scopes_claim):
            raise ConfigError("JWT(user=) reads the claims itself. Leave out the claims' names.")
        self.provider, self.issuer, self.audience = provider, issuer or None, audience or None
        self._preset = preset_named(provider) if provider else PLAIN
        self._parts: dict[str, str] = {}
        if provider:
            self._take_preset(self._preset, tenant_claim)
            jwks_url = jwks_url or (None if secret else self._preset.keys.format(**self._parts))
        if bool(secret) == bool(jwks_url):
            raise ConfigError("JWT needs provider=, or either secret= or jwks_url=.")
        if (jwks_url or provider) and not (self.issuer and self.audience):
            raise ConfigError(
                "JWT needs issuer= and audience= for a provider's tokens. Without them, a token "
                "that the same provider made for another application would be accepted."
            )
        self._algorithms = list(algorithms or (["HS256"] if secret else PUBLIC))
        if unfit := set(self._algorithms) - set(SECRET_SIZES if secret else PUBLIC):
            raise ConfigError(f"JWT can't use the algorithm {min(unfit)!r} with this kind of key.")
        self._secret = secret.encode() if isinstance(secret, str) else secret or b""
        if secret:
            self._require_strong_secret()
        self._keys = Keys(jwks_url) if jwks_url else None
        self._user = user or UserReader(
            self._preset, self.audience, tenant_claim, scopes_claim, own_tokens=bool(secret)
        )
        self._verified: dict[str, Verified] = {}
        self._logged: set[str] = set()
        self.resource = resource
        self.scopes_supported = self._login_scopes(scopes_supported)

    def _take_preset(self, preset: Preset, tenant_claim: str | None) -> None:
        self._parts = preset.parts(self.issuer)
        self.issuer = preset.issuers[0].format(**self._parts)
        audience = self.audience or preset.audience.format(**self._parts)
        self.audience = preset.spell_audience(audience) or None
        if self._parts.get("tenant") in _EVERY_TENANT and tenant_claim not in (None, "tid"):
            raise ConfigError(
                "With this issuer any organisation can sign in and name its own operators, so the "
                "tenant has to be its `tid`. Leave out tenant_claim=, or give one tenant's issuer."
            )

    def _login_scopes(self, given: Sequence[str] | None) -> list[str] | None:
        """None where there is nowhere to log in."""
        usual = self._preset.login_scopes
        if usual is None or "://" not in (self.issuer or ""):
            return None
        if given is None:
            return [each.format(audience=self.audience) for each in usual]
        return given.replace(",", " ").split() if isinstance(given, str) else list(given)

    async def __call__(self, request: HTTPConnection) -> User:
        return (await self.verify(bearer(request))).user

    async def verify(self, token: str) -> Verified:
        """Raises `Unauthorized`, with the reason."""
        if not token:
            raise Unauthorized("This request needs the header Authorization: Bearer TOKEN.")
        known = self._verified.get(token)
        if known is None or known.until <= time.time():
            known = await self._verify(token)
            if len(self._verified) >= REMEMBERED:
                self._verified.clear()
            self._verified[token] = known
        return known

    def token(self, user: User, seconds: float = 3600) -> str:
        """Sign a token with the shared secret."""
        if not self._secret:
            raise ConfigError("Only a JWT with a secret can sign tokens.")
        claims = {
            "sub": user.id,
            "tenant": user.tenant,
            "scope": " ".join(user.scopes),
            "locale": user.locale,
            "zoneinfo": user.timezone,
            "iss": self.issuer,
            "aud": self.audience,
            "exp": int(time.time() + seconds),
        }
        return jwt.encode({k: v for k, v in claims.items() if v}, self._secret, self._algorithms[0])

    async def _verify(self, token: str) -> Verified:
        try:
            claims = await self._signed_claims(token)
            if (expiry := float(claims["exp"])) <= time.time():
                raise jwt.ExpiredSignatureError
            self._require_ours(claims)
            user = self._user(claims)
            self._warn_of_ignored_scopes(claims, user)
            until = min(expiry, time.time() + TRUST_SECONDS)
            return Verified(user, until, self._former(claims, user))
        except jwt.ExpiredSignatureError:
            raise Unauthorized("The token has expired.") from None
        except KeyError as error:
            raise Unauthorized(f"The token lacks the claim {error}.") from None
        except Ambiguous as error:
            raise Unauthorized(self._log_once(f"The token is refused: {error}.")) from None
        except _UNREADABLE as error:
            raise Unauthorized(f"The token is not valid: {str(error)[:300].rstrip('.')}.") from None

    async def _signed_claims(self, token: str) -> Claims:
        key = self._keys and await self._keys.find(jwt.get_unverified_header(token).get("kid"))
        options: Any = {"require": ["exp", "sub"], "enforce_minimum_key_length": True}
        options |= {"verify_iat": False, "verify_aud": False}
        claims = jwt.decode(
            token, key or self._secret, self._algorithms, options, leeway=SKEW_SECONDS
        )
        if self._keys and key and self._parts.get("tenant") in _EVERY_TENANT:
            issuer = self._issuers(claims)[0] or ""
            if not self._keys.may_sign_for(key, issuer):
                raise ValueError("its key is another tenant's")
        return self._preset.expand(claims)

    def _require_ours(self, claims: Claims) -> None:
        if self.issuer and claims["iss"] not in self._issuers(claims):
            raise ValueError(f"its issuer is {claims['iss']!r}, and not {self.issuer!r}")
        named = audiences(claims, self._preset)
        if self.audience not in named if self.audience else claims.get("aud"):
            found = " and ".join(map(repr, sorted(named))) or "missing"
            hint = "" if named or self.provider else ". For Cognito or Clerk, name the provider"
            raise ValueError(f"its audience is {found}, and not {self.audience or ''!r}{hint}")
        for (name, value), reason in self._preset.refusals.items():
            if claim(claims, name) == value:
                raise ValueError(reason)

    def _issuers(self, claims: Claims) -> list[str | None]:
        if not self.provider:
            return [self.issuer]
        every = self._parts.get("tenant") in _EVERY_TENANT
        parts = self._parts | ({"tenant": claims["tid"]} if every else {})
        return [each.format(**parts) for each in self._preset.issuers]

    def _former(self, claims: Claims, user: User) -> User | None:
        if not isinstance(self._user, UserReader):
            return None
        former = User(claims["sub"], str(claims.get("tenant") or ""))
        return None if former == user else former

    def _warn_of_ignored_scopes(self, claims: Claims, user: User) -> None:
        if not (isinstance(self._user, UserReader) and (ignored := ignored_scopes(claims, user))):
            return
        self._log_once(
            f"The token's scope {min(ignored)!r} is ignored, since a client may have given it to "
            "itself. Assign it to the user as a role or permission, and set RECADO_JWT_PROVIDER "
            "or JWT(provider=). If your issuer checks who may have a scope, set "
            "RECADO_JWT_SCOPES_CLAIM or JWT(scopes_claim=) to the claim that holds it."
        )

    def _log_once(self, message: str) -> str:
        if message not in self._logged and len(self._logged) < 100:
            self._logged.add(message)
            log.warning("%s", visible(message))
        return message

    def _require_strong_secret(self) -> None:
        least = max(SECRET_SIZES[name] for name in self._algorithms)
        if len(self._secret.strip()) < least:
            raise ConfigError(
                f"The JWT secret is too weak: it needs {least} random bytes or more. "
                + MAKE_SECRET.format(least)
            )
        try:
            jwt.encode({}, self._secret, self._algorithms[0])
        except jwt.InvalidKeyError:
            raise ConfigError("The JWT secret is a public or private key. Use jwks_url=.") from None
