"""Tokens, against a key server that rotates its keys and goes down."""

import asyncio
import base64
import hashlib
import hmac
import json
import random
import time

import jwt
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from recado import ConfigError
from recado.server import JWT
from recado.server.identity import is_guessable
from tests.kit import until
from tests.server.kit import SECRET

WHO = {"issuer": "https://login.example", "audience": "recado"}
KEYS = {
    "RS256": rsa.generate_private_key(65537, 2048),
    "ES256": ec.generate_private_key(ec.SECP256R1()),
    "EdDSA": ed25519.Ed25519PrivateKey.generate(),
}
PEM = KEYS["RS256"].public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)


@pytest.fixture
def store():
    return "sqlite:///:memory:"


def claims(**changes):
    usual = {"sub": "ana", "iss": WHO["issuer"], "aud": "recado", "exp": time.time() + 600}
    return {name: value for name, value in (usual | changes).items() if value is not None}


def signed(algorithm="RS256", id=None, **changes):
    return jwt.encode(claims(**changes), KEYS[algorithm], algorithm, {"kid": id or algorithm})


def forged(header, secret):
    def encoded(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    body = b".".join(encoded(json.dumps(each).encode()) for each in (header, claims()))
    signature = hmac.digest(secret, body, hashlib.sha256) if secret else b""
    return (body + b"." + encoded(signature)).decode()


class Provider:
    def __init__(self):
        self.listed, self.fetches, self.down = ["RS256"], 0, False

    async def keys(self, request):
        self.fetches += 1
        keys = [
            jwt.get_algorithm_by_name(name).to_jwk(KEYS[name].public_key(), True) | {"kid": name}
            for name in self.listed
        ]
        shared = {"kty": "oct", "kid": "shared", "k": base64.urlsafe_b64encode(b"k" * 33).decode()}
        return (
            web.Response(status=500) if self.down else web.json_response({"keys": [*keys, shared]})
        )


@pytest.fixture
async def provider(serve, monkeypatch):
    monkeypatch.setattr("recado.server.keys.PAUSE_SECONDS", 0.1)
    monkeypatch.setattr("recado.server.identity.TRUST_SECONDS", 0)
    provider, app = Provider(), web.Application()
    app.router.add_get("/keys", provider.keys)
    async with TestServer(app) as server:
        client = await serve(auth=JWT(jwks_url=str(server.make_url("/keys")), **WHO))
        provider.me = lambda token: client.get("/v1/me", token)
        yield provider


async def test_claims_become_the_user(provider):
    more = {"tenant": 7, "scope": "a b", "locale": "es-AR", "zoneinfo": "America/Lima"}
    assert (await provider.me(signed(**more, nbf=time.time() + 5, iat=time.time() + 5))).json == {
        "id": "ana",
        "tenant": "7",
        "scopes": ["a", "b"],
        "locale": "es-AR",
        "timezone": "America/Lima",
    }
    for odd, read in (("es-AR-u-ca-gregory", "es"), ("klingon", "en"), (7, "en")):
        assert (await provider.me(signed(locale=odd))).json["locale"] == read
    assert (await provider.me(signed(scp=["a"], aud=["x", "recado"]))).json["scopes"] == ["a"]


async def test_each_wrong_token_is_a_401_that_says_why(provider):
    for token, cause in [
        (signed(exp=time.time() - 1), "expired"),
        (signed(exp=None), "exp"),
        (signed(exp="never"), "exp"),
        (signed(sub=None), "sub"),
        (signed(sub=" "), "needs an id"),
        (signed(nbf=time.time() + 600), "not yet"),
        (signed(iss="https://other.example"), "issuer"),
        (signed(aud="other"), "audience is 'other'"),
        (signed(aud=None), "aud"),
        (signed(tenant=["north", "south"]), "tenant"),
        (signed(tenant=False), "tenant"),
        (signed(scope={"recado:operate": False}), "scopes"),
        (signed(zoneinfo="../../etc/passwd"), "time zone"),
        (signed()[:-8] + "A" * 8, "Signature"),
        (signed("ES256", id="RS256"), "alg"),
        (forged({"alg": "none", "kid": "RS256"}, None), "alg"),
        (forged({"alg": "HS256", "kid": "RS256"}, PEM), "alg"),
        (forged({"alg": "HS256", "kid": "shared"}, b"k" * 33), "alg"),
        (forged({"alg": "RS256", "kid": ["RS256"]}, None), "Key ID"),
        ("not.a.token", "not valid"),
    ]:
        assert cause in (await provider.me(token)).problem(401)


async def test_a_new_key_works_at_once_and_a_withdrawn_one_stops(provider, monkeypatch):
    assert (await provider.me(signed())).status == 200
    provider.listed = ["RS256", "ES256", "EdDSA"]
    assert [(await provider.me(signed(name))).status for name in KEYS] == [200] * 3
    assert provider.fetches == 2
    provider.listed, old = ["ES256"], signed()
    monkeypatch.setattr("recado.server.keys.FRESH_SECONDS", 0)

    async def refused():
        return (await provider.me(old)).status == 401

    await until(refused)


async def test_unknown_keys_share_their_fetches(provider, monkeypatch):
    await provider.me(signed())
    monkeypatch.setattr("recado.server.keys.PAUSE_SECONDS", 1)
    answers = await asyncio.gather(*(provider.me(signed("ES256", str(n))) for n in range(50)))
    assert {each.status for each in answers} == {401}
    assert provider.fetches < 5


async def test_known_keys_outlast_an_outage_for_a_while(provider, monkeypatch):
    await provider.me(signed())
    provider.down = True
    monkeypatch.setattr("recado.server.keys.FRESH_SECONDS", 0)
    assert (await provider.me(signed())).status == 200
    (await provider.me(signed("ES256"))).problem(503)
    monkeypatch.setattr("recado.server.keys.STALE_SECONDS", 0)
    (await provider.me(signed())).problem(503)


async def test_a_remembered_token_still_expires(serve):
    client = await serve(auth=JWT(secret=SECRET, **WHO))
    expiry = int(time.time()) + 3
    token = jwt.encode(claims(exp=expiry), SECRET)
    assert (await client.get("/v1/me", token)).status == 200
    await asyncio.sleep(expiry - time.time() + 0.01)
    assert "expired" in (await client.get("/v1/me", token)).problem(401)


async def test_a_secret_takes_only_its_own_signature_algorithm_and_audience(serve):
    client = await serve(auth=JWT(secret=SECRET * 2))
    assert (await client.get("/v1/me", jwt.encode(claims(aud=None), SECRET * 2))).status == 200
    for token in (
        jwt.encode(claims(aud=None), SECRET),
        jwt.encode(claims(aud=None), SECRET * 2, "HS512"),
        jwt.encode(claims(), SECRET * 2),
        signed(aud=None),
    ):
        (await client.get("/v1/me", token)).problem(401)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "either"),
        ({"secret": ""}, "either"),
        ({"secret": "changeme"}, "too weak"),
        ({"secret": SECRET, "algorithms": ["HS512"]}, "64"),
        ({"secret": SECRET, "algorithms": ["none"]}, "algorithm"),
        ({"secret": PEM}, "public or private key"),
        ({"jwks_url": "https://login.example/keys"}, "audience"),
        ({"jwks_url": "http://login.example/keys", **WHO}, "https"),
        ({"jwks_url": "https://login.example/keys", "algorithms": ["HS256"], **WHO}, "algorithm"),
    ],
)
def test_an_unsafe_set_up_is_refused(options, cause):
    with pytest.raises(ConfigError, match=cause):
        JWT(**options)


def test_a_placeholder_or_a_pattern_is_guessable_and_a_generated_secret_is_not():
    typed = [
        "x" * 64,
        "hunter2!" * 8,
        "0123456789abcdef" * 2,
        "CHANGE-ME-before-going-to-production",
    ]
    assert all(map(is_guessable, [*typed, "a-string-secret-at-least-256-bits-long"]))
    dice = random.Random(1)
    for _ in range(2000):
        assert not is_guessable(dice.randbytes(16).hex())
        assert not is_guessable(base64.urlsafe_b64encode(dice.randbytes(32)).decode())
