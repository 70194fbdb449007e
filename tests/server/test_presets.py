"""Each identity provider's tokens, as its own documentation or SDK describes them.

The keys are served on loopback, under the path where the provider has them.
"""

import asyncio
import logging
import time
from dataclasses import dataclass, field

import jwt
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from fastapi import FastAPI
from mcp.client.auth import utils as mcp_auth
from mcp.shared.auth import ProtectedResourceMetadata
from mcp.shared.auth_utils import check_resource_allowed
from typer.testing import CliRunner

from recado import Assistant, ConfigError, User, anyone, write
from recado.cli import app as cli
from recado.server import JWT, create_app
from recado.server.presets import PRESETS
from recado.testing import Scripted
from tests.server.agents.kit import http
from tests.server.kit import SECRET
from tests.server.test_commands import shell  # noqa: F401
from tests.server.test_identity import KEYS

OPERATE = "recado:operate"
TID, OTHER_TID, API, AGENTS = (f"{n * 8}-0000-0000-0000-{n * 12}" for n in "abcd")
LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
WELL_KNOWN = "/.well-known/jwks.json"


@dataclass
class Case:
    issuer: str  # Its path, as is the next.
    keys: str
    audience: str | None
    person: dict
    agent: dict  # What differs in a token for /mcp.
    operator: dict
    tenant: str = ""
    mcp: str = "agents"
    scopes: list = field(default_factory=list)


CASES = {
    # "Enable Role-Based Access Control for APIs": without RBAC, `scope` holds whatever was asked
    # for. `permissions` holds what was assigned. The issuer ends in a slash.
    "auth0": Case(
        "/",
        WELL_KNOWN,
        "https://shop.example/api",
        {"aud": ["https://shop.example/api", "https://x/userinfo"], "azp": "web", "org_id": "o1"},
        {"aud": "agents"},
        {"permissions": [OPERATE]},
        "o1",
    ),
    # "Session tokens", and the Python SDK's `authenticaterequest.py`: no `aud`, the page's origin
    # in `azp`, and for each feature a mask whose lowest bit is the first of `o.per`.
    "clerk": Case(
        "",
        WELL_KNOWN,
        "https://shop.example",
        {
            "azp": "https://shop.example",
            "v": 2,
            "fea": "o:orders,u:beta,o:recado",
            "o": {"id": "o1", "rol": "member", "per": "operate,read", "fpm": "2,3,0"},
        },
        {"azp": None, "o": None, "org_id": "o1", "client_id": "registered-just-now"},
        {"o": {"id": "o1", "rol": "member", "per": "read,operate", "fpm": "1,0,2"}},
        "o1",
        "any-client",
        ["org:orders:read", "org:member"],
    ),
    # "Using the access token": `client_id` and no `aud`.
    "cognito": Case(
        "/eu-west-1_pool",
        f"/eu-west-1_pool{WELL_KNOWN}",
        "web",
        {"client_id": "web", "token_use": "access"},
        {"client_id": "agents"},
        {"cognito:groups": [OPERATE]},
    ),
    # "Access token claims reference": `sub` differs for each application, and `oid` doesn't.
    "entra": Case(
        f"/{TID}/v2.0",
        f"/{TID}/discovery/v2.0/keys",
        API,
        {"aud": API, "azp": "web", "sub": "pairwise-1", "oid": "ana", "tid": TID},
        {"aud": AGENTS, "sub": "pairwise-2"},
        {"roles": [OPERATE]},
        TID,
        AGENTS,
    ),
    # The Admin SDK's `_token_gen.py`: `aud` is always the project, with custom claims beside it.
    "firebase": Case(
        "/shop-1",
        "/google",
        None,
        {"aud": "shop-1", "firebase": {"tenant": "o1", "sign_in_provider": "password"}},
        {"client_id": "agents"},
        {"roles": [OPERATE]},
        "o1",
    ),
    # `AccessToken.java`. With no mapper added, `aud` is "account" and the client is in `azp`.
    "keycloak": Case(
        "/realms/shop",
        "/realms/shop/protocol/openid-connect/certs",
        "shop.web",
        {
            "aud": "account",
            "azp": "shop.web",
            "typ": "Bearer",
            "organization": {"o1": {}},
            "resource_access": {"shop.web": {"roles": ["buy"]}, "other": {"roles": [OPERATE]}},
        },
        {"azp": "agents", "organization": ["o1"]},
        {"realm_access": {"roles": [OPERATE]}},
        "o1",
        scopes=["buy"],
    ),
    # "OpenID Connect & OAuth 2.0 API": `sub` is the login, and `uid` the user's id.
    "okta": Case(
        "/oauth2/default",
        "/oauth2/default/v1/keys",
        "api://default",
        {"aud": "api://default", "cid": "web", "sub": "ana@shop.example", "uid": "ana"},
        {"aud": "agents"},
        {"groups": [OPERATE]},
    ),
    # "Token Security": an OAuth client's token has the same `aud` as the user's own, and
    # `client_id`. "JWT Claims Reference": users edit their own `user_metadata`.
    "supabase": Case(
        "/auth/v1",
        f"/auth/v1{WELL_KNOWN}",
        None,
        {
            "aud": "authenticated",
            "app_metadata": {"tenant": "o1"},
            "user_metadata": {"roles": [OPERATE], "tenant": "o2"},
        },
        {"client_id": "registered-just-now"},
        {"app_metadata": {"tenant": "o1", "roles": [OPERATE]}},
        "o1",
        "any-client",
    ),
}


class Issuer:
    def __init__(self, root):
        self.root, self.keys, self.of_key = root, WELL_KNOWN, None

    def play(self, name):
        self.name, self.case, self.keys = name, CASES[name], CASES[name].keys
        self.url = self.root + self.case.issuer
        # Firebase's keys are on another host than its issuer.
        self.jwks_url = self.root + self.keys if name == "firebase" else None

    def auth(self, **options):
        usual = {"issuer": self.url, "audience": self.case.audience, "jwks_url": self.jwks_url}
        return JWT(**usual | {"provider": self.name} | options)

    def plain(self, **options):
        audience = self.case.audience or self.case.person["aud"]
        return self.auth(
            provider=None, jwks_url=self.root + self.keys, audience=audience, **options
        )

    def token(self, **changes):
        usual = {"iss": self.url, "sub": "ana", "exp": time.time() + 600}
        claims = {k: v for k, v in (usual | self.case.person | changes).items() if v is not None}
        return jwt.encode(claims, KEYS["RS256"], "RS256", {"kid": "one"})


@pytest.fixture
async def issuer():
    async def keys(request):
        key = jwt.get_algorithm_by_name("RS256").to_jwk(KEYS["RS256"].public_key(), True)
        listed = web.json_response({"keys": [key | {"kid": "one", "issuer": issuer.of_key}]})
        return listed if request.path == issuer.keys else web.Response(status=404)

    app = web.Application()
    app.router.add_get("/{path:.*}", keys)
    async with TestServer(app) as server:
        yield (issuer := Issuer(str(server.make_url("")).rstrip("/")))


@pytest.fixture
async def assistant():
    @write(allow=anyone)
    def pay(lose: bool = False) -> None:
        if lose:
            raise ConnectionResetError

    async with Assistant(Scripted(), tools=[pay], store="sqlite:///:memory:") as assistant:
        yield assistant


async def send(app, token, path="/v1/me", body=None, **options):
    async with http(app, token) as client:
        return await client.request("POST" if body else "GET", path, json=body, **options)


async def refusal(app, token):
    answer = await send(app, token)
    assert answer.status_code == 401
    return answer.json()["detail"]


@pytest.mark.parametrize("name", PRESETS)
async def test_a_providers_tokens_give_the_user_the_tenant_and_the_rights(issuer, assistant, name):
    issuer.play(name)
    app, case = create_app(assistant, auth=issuer.auth()), issuer.case
    me = (await send(app, issuer.token(scope=OPERATE, scp=OPERATE))).json()
    assert (me["id"], me["tenant"], me["scopes"]) == ("ana", case.tenant, case.scopes)
    assert (await send(app, issuer.token(**case.operator), "/v1/audit")).status_code == 200
    assert "issuer" in await refusal(app, issuer.token(iss="https://other.example"))
    assert "audience" in await refusal(app, issuer.token(**case.agent))


@pytest.mark.parametrize("name", PRESETS)
async def test_an_agent_proposes_as_its_user_and_only_the_user_approves(issuer, assistant, name):
    issuer.play(name)
    person, agent = issuer.token(), issuer.token(**issuer.case.agent)
    agents = issuer.auth(audience=issuer.case.mcp)
    app = create_app(assistant, auth=issuer.auth(), mcp=agents)
    call = LIST | {"method": "tools/call", "params": {"name": "pay"}}
    assert (await send(app, person, "/mcp", call)).status_code == 401
    made = (await send(app, agent, "/mcp", call)).json()["result"]["structuredContent"]
    path = f"/v1/proposals/{made['proposal']['id']}/approve"
    own_login = create_app(assistant, auth=lambda _: User("ana", issuer.case.tenant), mcp=agents)
    for each, token, status in ((app, agent, 401), (own_login, agent, 401), (app, person, 200)):
        async with http(each, token) as client:
            assert (await client.post(path)).status_code == status


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("clerk", {"sts": "pending"}, "finished signing in"),
        ("clerk", {"azp": None}, "audience is missing"),
        ("clerk", {"o": "o1"}, "not valid"),
        ("cognito", {"custom:tenant_id": "o1"}, "'custom:tenant_id'"),
        ("entra", {"oid": None}, "lacks the claim 'oid'"),
        ("entra", {"tenant": "o1"}, "TENANT_CLAIM"),
        ("firebase", {"firebase": {"sign_in_provider": "anonymous"}}, "anonymous"),
        ("keycloak", {"typ": "ID"}, "not an access token"),
        ("keycloak", {"organization": ["o1", "o2"]}, "several tenants"),
        ("supabase", {"is_anonymous": True}, "anonymous"),
        ("supabase", {"app_metadata": {"org_id": 7}}, "'app_metadata.org_id'"),
    ],
)
async def test_a_token_that_names_no_one_user_and_tenant_is_refused(
    issuer, assistant, name, changes, cause
):
    issuer.play(name)
    app = create_app(assistant, auth=issuer.auth())
    assert cause in await refusal(app, issuer.token(**changes))


async def test_entra_takes_both_versions_and_other_tenants_only_when_asked(issuer, assistant):
    issuer.play("entra")
    app = create_app(assistant, auth=issuer.auth(audience=f"api://{API}"))
    first = issuer.token(iss=f"https://sts.windows.net/{TID}/", aud=f"api://{API}")
    assert [(await send(app, each)).json()["id"] for each in (first, issuer.token())] == ["ana"] * 2
    foreign = issuer.token(iss=f"{issuer.root}/{OTHER_TID}/v2.0", tid=OTHER_TID)
    assert "issuer" in await refusal(app, foreign)

    issuer.keys, every = "/organizations/discovery/v2.0/keys", f"{issuer.root}/organizations/v2.0"
    # "Validate the signing key issuer": a key's own `issuer` is a template, or one tenant's.
    issuer.of_key = issuer.url
    app = create_app(assistant, auth=issuer.auth(issuer=every))
    assert "another tenant's" in await refusal(app, foreign)
    issuer.of_key = f"{issuer.root}/{{tenantid}}/v2.0"
    app = create_app(assistant, auth=issuer.auth(issuer=every))
    assert (await send(app, foreign)).json()["tenant"] == OTHER_TID
    assert "issuer" in await refusal(app, issuer.token(tid=OTHER_TID))
    with pytest.raises(ConfigError, match="any organisation"):
        issuer.auth(issuer=every, tenant_claim="none")


@pytest.mark.parametrize(
    ("name", "claims"),
    [
        ("org_id", {"org_id": "o1"}),
        ("tid", {"tid": "o1"}),
        ("firebase.tenant", {"firebase": {"tenant": "o1"}}),
        ("o.id", {"o": {"id": "o1"}}),
        ("organization", {"organization": ["o1"]}),
        ("org.id", {"org": {"id": "o1", "name": "Casa"}}),
        ("tenantId", {"tenantId": "o1", "tenant": ""}),
        ("https://shop.example/tenant_id", {"https://shop.example/tenant_id": "o1"}),
    ],
)
async def test_a_tenant_in_another_claim_is_refused_until_a_setting_says_what_it_means(
    assistant, caplog, name, claims
):
    def app(**options):
        return create_app(assistant, auth=JWT(secret=SECRET, **options))

    token = jwt.encode({"sub": "ana", "exp": 2**32, **claims}, SECRET)
    assert f"JWT(tenant_claim=) to {name!r}" in await refusal(app(), token)
    assert "TENANT_CLAIM" in caplog.text
    assert (await send(app(tenant_claim=name), token)).json()["tenant"] == "o1"
    assert (await send(app(tenant_claim="none"), token)).json()["tenant"] == ""
    assert "lacks the claim 'typo'" in await refusal(app(tenant_claim="typo"), token)


async def test_an_unsettled_write_under_the_empty_tenant_is_not_made_again(issuer, assistant):
    reply = await assistant.call("pay", {"lose": True}, user=User("ana"))
    id = reply.proposals[0].id
    await assistant.approve(id, user=User("ana"))
    issuer.play("auth0")
    app, call = create_app(assistant, auth=issuer.auth()), {"tool": "pay"}
    held = await send(app, issuer.token(), "/v1/calls", call)
    assert (held.status_code, id in held.json()["detail"]) == (409, True)
    assert (await send(app, issuer.token(sub="ben"), "/v1/calls", call)).status_code == 200
    operator = issuer.token(sub="olga", permissions=[OPERATE])
    assert (await send(app, operator, f"/v1/proposals/{id}")).status_code == 404
    await assistant.resolve(id, "failed", user=User("olga", scopes=[OPERATE]))
    assert (await send(app, issuer.token(), "/v1/calls", call)).status_code == 200


async def test_with_no_provider_named_a_scope_that_was_only_asked_for_makes_no_operator(
    issuer, assistant, caplog
):
    async def scopes(auth, token):
        return (await send(create_app(assistant, auth=auth), token)).json()["scopes"]

    issuer.play("auth0")
    asked = {"org_id": None, "azp": None, "scope": f"buy {OPERATE}"}
    assert await scopes(issuer.plain(), issuer.token(**asked)) == ["buy"]
    assert "SCOPES_CLAIM" in caplog.text
    assigned = issuer.token(**asked, permissions=[OPERATE])
    assert await scopes(issuer.plain(), assigned) == ["buy", OPERATE]
    trusting = issuer.plain(scopes_claim="scope")
    assert await scopes(trusting, issuer.token(**asked)) == ["buy", OPERATE]
    # Auth0 can sign with a shared secret too.
    shared = jwt.encode({"sub": "ana", "exp": 2**32, "azp": "web", "scope": OPERATE}, SECRET)
    assert await scopes(JWT(secret=SECRET), shared) == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"provider": "azure"}, "one of: auth0"),
        ({"provider": "auth0", "audience": "a"}, "issuer such as"),
        ({"provider": "auth0", "issuer": "shop.example"}, "audience"),
        ({"provider": "okta", "issuer": "https://shop.example", "audience": "a"}, "oauth2/default"),
        ({"secret": SECRET, "user": User, "tenant_claim": "tid"}, "reads the claims itself"),
    ],
)
def test_a_provider_that_is_set_up_wrongly_is_refused_at_once(options, cause):
    with pytest.raises(ConfigError, match=cause):
        JWT(**options)


@pytest.mark.parametrize(
    ("options", "headers", "called"),
    [
        ({}, {}, "http://test/help/mcp"),
        ({}, {"X-Forwarded-Proto": "https"}, "https://test/help/mcp"),
        ({"resource": "https://shop.example/mcp"}, {}, "https://shop.example/mcp"),
    ],
)
async def test_a_client_finds_the_login_though_the_audience_is_no_address(
    issuer, assistant, options, headers, called
):
    """The official client's own functions read the answers."""
    issuer.play("entra")
    site, agents = FastAPI(), issuer.auth(audience=AGENTS, **options)
    site.mount("/help", create_app(assistant, auth=issuer.auth(), mcp=agents))
    refused = await send(site, None, "/help/mcp", LIST, headers=headers)
    path = "/.well-known/oauth-protected-resource/mcp"
    assert mcp_auth.extract_resource_metadata_from_www_auth(refused) == called[:-4] + path
    found = await send(site, None, f"/help{path}", headers=headers)
    document = ProtectedResourceMetadata.model_validate_json(found.text)
    assert check_resource_allowed(called, str(document.resource))
    assert list(map(str, document.authorization_servers)) == [issuer.url]
    scope = mcp_auth.extract_scope_from_www_auth(refused)
    assert [scope] == document.scopes_supported == [f"{AGENTS}/.default"]


async def test_serve_takes_a_provider_from_its_settings(issuer, shell):  # noqa: F811
    issuer.play("cognito")
    settings = {"JWT_SECRET": "", "JWT_PROVIDER": "cognito", "JWT_ISSUER": issuer.url}
    settings |= {"JWT_AUDIENCE": "web", "MCP_AUDIENCE": "agents", "MCP_SCOPES": "openid,shop/use"}
    async with shell.serving(**{f"RECADO_{k}": v for k, v in settings.items()}) as client:
        assert (await client.get("/v1/me", issuer.token())).json["id"] == "ana"
        assert (await client.post("/mcp", LIST, issuer.token(client_id="agents"))).status == 200
        challenge = (await client.post("/mcp", LIST, None)).headers["WWW-Authenticate"]
        assert f'"{client.url}/.well-known' in challenge
        assert challenge.endswith('scope="openid shop/use"')


async def test_doctor_says_who_a_token_is_or_why_it_is_refused(issuer, monkeypatch):
    monkeypatch.setattr(logging.getLogger("recado"), "handlers", [])
    issuer.play("auth0")
    settings = {"JWT_PROVIDER": "auth0", "JWT_ISSUER": issuer.root, "MCP_AUDIENCE": "agents"}
    settings["JWT_AUDIENCE"] = issuer.case.audience

    def doctor(token):
        env = {f"RECADO_{name}": value for name, value in settings.items()}
        return asyncio.to_thread(CliRunner().invoke, cli, ["doctor", "--token=-"], token, env)

    token = issuer.token(scope=OPERATE, permissions=["buy"])
    done = await doctor(f'"Bearer {token[:70]}\r\n{token[70:]}"\n')
    assert (done.exit_code, token[:30] in done.output) == (0, False)
    for said in ("User: ana", "Tenant: o1", "Scopes: buy", "Operator: no", "/mcp refuses"):
        assert said in done.output
    assert "'recado:operate' is ignored" in done.output
    for wrong, cause in ((issuer.token(exp=1), "expired"), ("opaque", "not valid")):
        done = await doctor(wrong)
        assert (done.exit_code, cause in done.output) == (1, True)
    settings.clear()
    assert "RECADO_JWT_PROVIDER" in (await doctor(token)).output
