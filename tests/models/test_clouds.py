"""Keys that rotate, and the clouds that need them.

The clouds' libraries get made-up credentials and a token server on loopback. Their default
credentials are never used, since those look for a metadata server.
"""

import asyncio
import base64
import contextvars
import itertools
import ssl
import threading
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from types import SimpleNamespace

import anthropic
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from recado import ConfigError
from recado.models import OpenAIChat, OpenAIResponses
from recado.models.routing import named
from tests.models.conftest import each_protocol
from tests.models.protocols import Answer, Use
from tests.models.server import fails
from tests.test_docs import ROOT, blocks

OK = Answer("Five dollars.")
PLACE = "/v1/projects/shop/locations/global"


def tokens_sent(server):
    return [each.headers["authorization"].removeprefix("Bearer ") for each in server.requests]


@each_protocol
@pytest.mark.parametrize("kind", ["plain", "async", "returns an awaitable"])
async def test_each_request_has_the_key_and_headers_of_its_moment(start, server, kind):
    numbers, team = itertools.count(), contextvars.ContextVar("team")

    def source(function):
        async def later():
            return function()

        return {"plain": function, "async": later}.get(kind, lambda: later())

    team.set("shop")
    headers = source(lambda: {"X-Team": source(team.get)})
    chat = await start(api_key=source(lambda: f"token-{next(numbers)}\n"), headers=headers)
    server.plays(Answer(Use("hours")), OK)
    assert (await chat.ask()).text == "Five dollars."
    assert tokens_sent(server) == ["token-0", "token-1"]
    assert [each.headers["x-team"] for each in server.requests] == ["shop"] * 2


async def test_a_refused_token_is_fetched_again_and_stays_out_of_the_log(start, server, caplog):
    keys = iter(["expired-token", "fresh-token", "third-token"])
    chat = await start(api_key=lambda: next(keys))
    server.plays(fails(401), OK, fails(400, "What is third-token?"))
    assert (await chat.ask()).text == "Five dollars."
    await chat.ask()
    assert "What is [key]?" in caplog.text


@pytest.mark.parametrize(
    ("function", "cause"),
    [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: None, "NoneType"), (lambda: "a\nb", "break")],
)
async def test_a_key_that_cannot_be_had_stops_the_turn_with_the_cause(
    start, server, caplog, function, cause
):
    reply = await (await start(api_key=function)).ask()
    assert (reply.stop_reason, cause in caplog.text, server.requests) == ("model_key", True, [])


async def test_a_function_that_hangs_leaves_the_turn_to_the_next_model(
    opened, model, server, monkeypatch
):
    monkeypatch.setattr("recado.models.credentials.SECONDS", 0.05)
    release = threading.Event()
    chat = await opened([model("first", api_key=release.wait), model("second")])
    server.plays(OK)
    try:
        assert ((await chat.ask()).text, server.last["model"]) == ("Five dollars.", "second")
    finally:
        release.set()


@pytest.mark.parametrize(
    "options", [{"api_key": b"key"}, {"api_key": lambda user: ""}, {"headers": ["X-Team"]}]
)
def test_a_key_of_the_wrong_kind_is_refused_at_once(model, options):
    with pytest.raises(ConfigError, match=next(iter(options))):
        model(**options)


@pytest.mark.parametrize(
    ("given", "root"),
    [
        ("/openai/deployments/chat/chat/completions?api-version=2025-01-01-preview", ""),
        ("/openai/responses?api-version=2025-04-01-preview", ""),
        ("/openai/v1/responses", ""),
        ("/openai/v1/", ""),
        ("/openai", ""),
        ("/models/chat/completions?api-version=2024-05-01-preview", ""),
        ("/api/projects/openai-shop/", "/api/projects/openai-shop"),
    ],
)
def test_any_address_from_azures_portal_leads_to_its_v1_api(monkeypatch, given, root):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", f" https://shop.example{given}")
    url = named("azure:chat", api_key="key")._transport.url
    assert str(url) == f"https://shop.example{root}/openai/v1/responses"


# The addresses are those that the SDKs of Anthropic and OpenAI build, and Vertex's own guide gives.
@pytest.mark.parametrize(
    ("name", "location", "url"),
    [
        ("bedrock:anthropic.claude-x", "", "/anthropic/v1/messages"),
        ("bedrock:openai.gpt-5.4", "", "/openai/v1/responses"),
        ("bedrock:openai.gpt-oss-120b", "", "/v1/chat/completions"),
        ("vertex:google/gemini-x", "global", "aiplatform"),
        ("vertex:google/gemini-x", "eu", "aiplatform.eu.rep"),
        ("vertex:google/gemini-x", "us-east5", "us-east5-aiplatform"),
    ],
)
def test_a_clouds_own_variables_give_the_address(monkeypatch, name, location, url):
    for variable in ("BEDROCK_ENDPOINT", "VERTEX_ENDPOINT"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "shop")
    monkeypatch.setenv("GOOGLE_CLOUD_LOCATION", location)
    path = f"/v1/projects/shop/locations/{location}/endpoints/openapi/chat/completions"
    url = f"{url}.googleapis.com{path}" if location else f"bedrock-mantle.eu-west-1.api.aws{url}"
    assert str(named(name, api_key="key")._transport.url) == f"https://{url}"


@pytest.mark.parametrize(
    ("name", "variable", "value"),
    [
        ("azure:chat", "AZURE_OPENAI_ENDPOINT", "shop.openai.azure.com"),
        ("bedrock:x", "AWS_REGION", "x.example/"),
        ("vertex:x", "GOOGLE_CLOUD_PROJECT", ""),
    ],
)
def test_a_variable_that_gives_no_address_is_named(monkeypatch, name, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(ConfigError, match=variable):
        named(name, api_key="key")


@pytest.mark.parametrize("cloud", ["bedrock", "vertex"])
@pytest.mark.parametrize("stream", [False, True])
async def test_claude_is_asked_on_a_cloud_as_anthropics_sdk_asks(opened, server, cloud, stream):
    root, name = server.url.removesuffix("/v1"), "claude-x@1"
    if cloud == "vertex":
        sdk = anthropic.AsyncAnthropicVertex(
            region="global", project_id="shop", access_token="key", base_url=server.url
        )
        root += PLACE
    else:
        name = "anthropic.claude-x"
        sdk = anthropic.AsyncAnthropicBedrockMantle(
            aws_region="eu-west-1", api_key="key", base_url=f"{root}/anthropic"
        )
    server.plays(OK, OK)
    async with sdk:
        said = [{"role": "user", "content": [{"type": "text", "text": "Hello"}]}]
        await sdk.messages.create(model=name, max_tokens=9, system="", messages=said, stream=stream)
    theirs = server.last
    chat = await opened(named(f"{cloud}:{name}", base_url=root, api_key="key"))
    reply = (await chat.events())[-1] if stream else await chat.ask()
    assert reply.text == "Five dollars."
    official, ours = (
        [request.path]
        + [request.headers.get(each) for each in ("authorization", "x-api-key")]
        + [body.get("model"), body.get("anthropic_version") or request.headers["anthropic-version"]]
        for request, body in zip(server.requests, (theirs, server.last), strict=True)
    )
    assert ours == official
    # Both clouds answer a mark at the top with "cache_control: Extra inputs are not permitted".
    assert "cache_control" not in server.last
    assert server.last["messages"][-1]["content"][-1]["cache_control"] == {"type": "ephemeral"}


@pytest.fixture
def recipes():
    """The functions on the providers page."""
    [block] = [each for each in blocks(ROOT / "docs/providers.md") if "def on_azure" in each]
    exec(f"from recado.models import *\n{block}", found := {})
    return SimpleNamespace(**found)


async def token_server(request):
    """OAuth's token endpoint, and the discovery document that Azure's library reads first."""
    if request.method == "GET":
        root = f"https://{request.host}/shop"
        endpoints = {"token_endpoint": f"{root}/token", "authorization_endpoint": f"{root}/login"}
        return web.json_response(endpoints | {"issuer": f"{root}/v2.0"})
    form = await request.post()
    assert form["client_secret"] == "made-up"
    request.app[ISSUED].append(form.get("scope"))
    token = f"token-{len(request.app[ISSUED])}"
    return web.json_response({"access_token": token, "expires_in": 3600, "token_type": "Bearer"})


ISSUED = web.AppKey("issued", list)


@pytest.fixture
def issuer(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    app = web.Application()
    app[ISSUED] = []
    app.router.add_route("*", "/{path:.*}", token_server)
    return TestServer(app, host="127.0.0.1")


def certificate(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=loopback")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(1))
    hosts = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    signed = builder.add_extension(hosts, False).sign(key, hashes.SHA256())
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    path.write_bytes(signed.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


async def test_azure_gets_an_entra_token_as_a_bearer_token(
    opened, server, recipes, issuer, monkeypatch, tmp_path
):
    from azure.identity import ClientSecretCredential

    for variable in ("AZURE_REGIONAL_AUTHORITY_NAME", "MSAL_FORCE_REGION"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url.removesuffix("/v1"))
    await issuer.start_server(ssl=certificate(pem := tmp_path / "loopback.pem"))
    local = {"authority": f"https://127.0.0.1:{issuer.port}", "connection_verify": str(pem)}
    credential = ClientSecretCredential(
        "shop", "app", "made-up", disable_instance_discovery=True, **local
    )
    try:
        server.plays(Answer(Use("hours")), OK)
        assert (
            await (await opened(recipes.on_azure("chat", credential))).ask()
        ).status == "answered"
    finally:
        await asyncio.to_thread(credential.close)
        await issuer.close()
    assert tokens_sent(server) == ["token-1"] * 2
    assert "api-key" not in server.requests[0].headers
    assert issuer.app[ISSUED] == ["https://cognitiveservices.azure.com/.default"]


async def test_vertex_gets_a_new_token_when_the_last_has_expired(
    opened, server, recipes, issuer, monkeypatch
):
    from google.oauth2.credentials import Credentials

    monkeypatch.setenv("VERTEX_ENDPOINT", server.url.removesuffix("/v1") + PLACE)
    async with issuer:
        made_up = dict.fromkeys(("refresh_token", "client_id", "client_secret"), "made-up")
        credentials = Credentials(None, token_uri=str(issuer.make_url("/token")), **made_up)
        chat = await opened(recipes.on_vertex("google/gemini-x", credentials))
        server.plays(Answer(Use("hours")), OK, OK)
        await chat.ask()
        credentials.expiry -= timedelta(hours=1)
        await chat.ask()
    assert tokens_sent(server) == ["token-1", "token-1", "token-2"]
    assert server.requests[0].path == f"{PLACE}/endpoints/openapi/chat/completions"
    assert "skip_thought_signature_validator" in str(server.calls)


async def test_bedrock_gets_a_token_that_is_signed_for_its_region(
    opened, server, recipes, monkeypatch
):
    from botocore.credentials import Credentials

    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    monkeypatch.setenv("BEDROCK_ENDPOINT", server.url.removesuffix("/v1"))
    made_up = SimpleNamespace(load=lambda: Credentials("MADEUP", "made-up"))
    server.plays(OK)
    await (await opened(recipes.on_bedrock("anthropic.claude-x", made_up))).ask()
    [token] = tokens_sent(server)
    signed = base64.b64decode(token.removeprefix("bedrock-api-key-"))
    assert (b"MADEUP" in signed, b"eu-west-1" in signed) == (True, True)


def test_a_protocol_that_a_cloud_lacks_is_refused():
    with pytest.raises(ConfigError, match=OpenAIChat.__name__):
        OpenAIResponses("x", provider="vertex", api_key="key")
