"""Who sends a request, from a JSON Web Token."""

import contextlib
import functools
import re
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from urllib.parse import unquote

import jwt
from starlette.requests import HTTPConnection

from recado.errors import ConfigError
from recado.server.keys import Keys
from recado.server.problems import Unauthorized
from recado.user import User, locale_named

SECRET_SIZES = {"HS256": 32, "HS384": 48, "HS512": 64}  # The least bytes, by RFC 7518.
PUBLIC = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
SKEW_SECONDS = 30  # The issuer's clock may be ahead of ours. Expiry gets no such allowance.
TRUST_SECONDS = 10  # Then a token is verified again, since its key may have been withdrawn.
REMEMBERED = 10_000
MAKE_SECRET = "Make one with: python -c 'import secrets; print(secrets.token_urlsafe({}))'"
_PLACEHOLDER = re.compile("secret|change|replace|password|example|random|12345678|abcdefgh", re.I)
Claims = Mapping[str, Any]


def user_from(claims: Claims) -> User:
    tenant = claims.get("tenant")
    return User(
        claims["sub"],
        str(tenant) if type(tenant) is int else "" if tenant is None else tenant,
        claims.get("scope") or claims.get("scp") or (),
        _locale(claims.get("locale")),
        claims.get("zoneinfo") or "UTC",
    )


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


@functools.lru_cache(maxsize=1024)
def claims_audience(token: str, audience: str) -> bool:
    """The signature isn't checked, so this is only ever a reason to refuse."""
    try:
        named = jwt.decode(token, options={"verify_signature": False}).get("aud")
    except jwt.PyJWTError:
        return False
    return audience in (named if isinstance(named, list) else [named])


def is_guessable(secret: str) -> bool:
    """A placeholder, or something short repeated. Less than one random secret in a million is."""
    pieces = {secret[start : start + 4] for start in range(len(secret) - 3)}
    return len(pieces) < 20 or _PLACEHOLDER.search(secret) is not None


def _locale(claim: Any) -> str:
    """People set it themselves, and an odd one mustn't lock them out. An odd time zone has to."""
    for tag in (str(claim), re.split("[^A-Za-z]", str(claim))[0]):
        with contextlib.suppress(ConfigError):
            locale_named(tag)
            return tag
    return "en"


class JWT:
    """An `auth` for bearer tokens, signed with a shared secret or a key that `jwks_url` lists."""

    def __init__(
        self,
        *,
        secret: str | bytes | None = None,
        jwks_url: str | None = None,
        issuer: str | None = None,
        audience: str | None = None,
        algorithms: Sequence[str] | None = None,
        user: Callable[[Claims], User] = user_from,
    ) -> None:
        if bool(secret) == bool(jwks_url):
            raise ConfigError("JWT needs either secret= or jwks_url=.")
        if jwks_url and not (issuer and audience):
            raise ConfigError(
                "JWT(jwks_url=) needs issuer= and audience=. Without them, a token that the same "
                "provider made for another application would be accepted."
            )
        if not isinstance(audience, str | None):
            raise ConfigError("JWT takes one audience=, as text.")
        self.issuer, self.audience = issuer or None, audience or None
        self._algorithms = list(algorithms or (["HS256"] if secret else PUBLIC))
        if unfit := set(self._algorithms) - set(SECRET_SIZES if secret else PUBLIC):
            raise ConfigError(f"JWT can't use the algorithm {min(unfit)!r} with this kind of key.")
        self._secret = secret.encode() if isinstance(secret, str) else secret or b""
        if secret:
            self._require_strong_secret()
        self._keys = Keys(jwks_url) if jwks_url else None
        self._user = user
        self._verified: dict[str, tuple[User, float]] = {}  # Each token's user, and until when.

    async def __call__(self, request: HTTPConnection) -> User:
        if not (token := bearer(request)):
            raise Unauthorized("This request needs the header Authorization: Bearer TOKEN.")
        known = self._verified.get(token)
        if known is None or known[1] <= time.time():
            known = await self._verify(token)
            if len(self._verified) >= REMEMBERED:
                self._verified.clear()
            self._verified[token] = known
        return known[0]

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

    async def _verify(self, token: str) -> tuple[User, float]:
        try:
            key = self._keys and await self._keys.find(jwt.get_unverified_header(token).get("kid"))
            claims = jwt.decode(
                token,
                key or self._secret,
                self._algorithms,
                {
                    "require": ["exp", "sub"],
                    "verify_iat": False,
                    "enforce_minimum_key_length": True,
                },
                issuer=self.issuer,
                audience=self.audience,
                leeway=SKEW_SECONDS,
            )
            if (expiry := float(claims["exp"])) <= time.time():
                raise jwt.ExpiredSignatureError
            return self._user(claims), min(expiry, time.time() + TRUST_SECONDS)
        except jwt.ExpiredSignatureError:
            raise Unauthorized("The token has expired.") from None
        except KeyError as error:
            raise Unauthorized(f"The token lacks the claim {error}.") from None
        except (jwt.PyJWTError, ValueError, TypeError, OverflowError) as error:
            raise Unauthorized(f"The token is not valid: {str(error)[:200].rstrip('.')}.") from None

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
