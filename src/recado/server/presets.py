"""The identity providers that are known by name: where their keys are, and what their claims mean.

Rights are read only from claims that an administrator fills. `scope` is never one of them, since
it holds what a client asked for.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from recado.errors import ConfigError

Claims = Mapping[str, Any]
ANY_CLIENT = "any-client"  # As an audience: every client that has registered itself.
_GUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


@dataclass(frozen=True, slots=True)
class Preset:
    """Addresses are templates over the groups of `pattern`. A dot in a claim's name goes inside."""

    example: str = ""  # Of an issuer.
    pattern: str = r"(?P<root>.+)"  # What an issuer looks like, less any final slash.
    issuers: tuple[str, ...] = ("{root}",)  # As tokens spell it. Clients log in at the first.
    keys: str = "{root}/.well-known/jwks.json"
    audience: str = ""  # That of people's tokens, where the provider leaves no choice.
    audience_claims: tuple[str, ...] = ("aud",)
    # Whether `client_id` marks a token that was given to somebody else's program.
    marks_clients: bool = False
    user_claims: tuple[str, ...] = ("sub",)  # The first that is present counts, as with the next.
    tenant_claims: tuple[str, ...] = ("tenant",)
    rights_claims: tuple[str, ...] = ()
    refusals: Mapping[tuple[str, Any], str] = field(default_factory=dict)  # By claim and value.
    login_scopes: tuple[str, ...] | None = ("openid",)  # None where it is no OAuth server.
    spell_audience: Callable[[str], str] = str
    expand: Callable[[Claims], Claims] = lambda claims: claims

    def parts(self, issuer: str | None) -> dict[str, str]:
        address = (issuer or "").strip().rstrip("/")
        found = re.fullmatch(self.pattern, address if "://" in address else f"https://{address}")
        if not (address and found):
            raise ConfigError(f"This provider needs an issuer such as {self.example}.")
        return found.groupdict()


def _clerk(claims: Claims) -> Claims:
    """A session token packs its permissions: for each feature in `fea`, a bit mask over `o.per`."""
    granted = list(claims.get("org_permissions") or ())
    if organization := claims.get("o"):
        actions = organization.get("per", "").split(",")
        masks = organization.get("fpm", "").split(",")
        for feature, mask in zip(claims.get("fea", "").split(","), masks, strict=False):
            owners, _, name = feature.partition(":")
            bits = int(mask or 0) if "o" in owners else 0
            granted += [f"org:{name}:{each}" for n, each in enumerate(actions) if bits >> n & 1]
        granted += [f"org:{organization['rol']}"] if organization.get("rol") else []
    # Every permission there begins with "org:", so Recado's own have to as well.
    own = [each.removeprefix("org:") for each in granted if each.startswith("org:recado:")]
    return {**claims, "org_permissions": granted + own}


def _entra_audience(audience: str) -> str:
    """Version 1.0 tokens name an application as `api://ID`, and version 2.0 tokens as `ID`."""
    return re.sub(f"^api://(?={_GUID}$)", "", audience)


_ANONYMOUS = "it is that of an anonymous sign-in"
PRESETS = {
    "auth0": Preset(
        "https://NAME.eu.auth0.com/",
        issuers=("{root}/",),
        tenant_claims=("org_id", "tenant"),
        rights_claims=("permissions",),
    ),
    "clerk": Preset(
        "https://clerk.shop.example",
        audience_claims=("aud", "azp"),
        marks_clients=True,
        tenant_claims=("o.id", "org_id", "tenant"),
        rights_claims=("org_permissions", "org_role"),
        refusals={("sts", "pending"): "its user hasn't finished signing in"},
        login_scopes=("profile",),
        expand=_clerk,
    ),
    "cognito": Preset(
        "https://cognito-idp.REGION.amazonaws.com/POOL_ID",
        r"(?P<root>https?://[^/]+/[^/]+)",
        audience_claims=("aud", "client_id"),
        rights_claims=("cognito:groups",),
    ),
    "entra": Preset(
        "https://login.microsoftonline.com/TENANT_ID/v2.0",
        rf"(?P<root>.+)/(?P<tenant>{_GUID}|organizations|common)/v2\.0",
        issuers=("{root}/{tenant}/v2.0", "https://sts.windows.net/{tenant}/"),
        keys="{root}/{tenant}/discovery/v2.0/keys",
        user_claims=("oid",),  # `sub` differs between applications, so between /v1 and /mcp.
        tenant_claims=("tid",),
        rights_claims=("roles",),
        login_scopes=("{audience}/.default",),
        spell_audience=_entra_audience,
    ),
    "firebase": Preset(
        "https://securetoken.google.com/PROJECT_ID",
        r"(?P<root>https?://[^/]+/(?P<project>[^/]+))",
        keys="https://www.googleapis.com/service_accounts/v1/jwk/"
        "securetoken@system.gserviceaccount.com",
        audience="{project}",
        marks_clients=True,
        tenant_claims=("firebase.tenant", "tenant"),
        rights_claims=("roles", "permissions"),
        refusals={("firebase.sign_in_provider", "anonymous"): _ANONYMOUS},
        login_scopes=None,
    ),
    "keycloak": Preset(
        "https://HOST/realms/REALM",
        r"(?P<root>.+/realms/[^/]+)",
        keys="{root}/protocol/openid-connect/certs",
        audience_claims=("aud", "azp"),
        tenant_claims=("organization", "tenant"),
        rights_claims=("realm_access.roles", "resource_access.{audience}.roles"),
        refusals={
            ("typ", kind): "it is not an access token"
            for kind in ("ID", "Refresh", "Offline", "Logout")
        },
    ),
    "okta": Preset(
        "https://NAME.okta.com/oauth2/default",
        r"(?P<root>.+/oauth2/[^/]+)",
        keys="{root}/v1/keys",
        user_claims=("uid", "sub"),  # `sub` is the login, which can pass to somebody else.
        rights_claims=("groups",),
    ),
    "supabase": Preset(
        "https://PROJECT.supabase.co/auth/v1",
        r"(?P<root>.+/auth/v1)",
        audience="authenticated",
        marks_clients=True,
        tenant_claims=("app_metadata.tenant", "tenant"),
        rights_claims=("app_metadata.roles", "app_metadata.permissions", "user_role"),
        refusals={("is_anonymous", True): _ANONYMOUS},
        login_scopes=("email",),
    ),
}
PLAIN = Preset(login_scopes=())  # With no provider named.


def preset_named(name: str) -> Preset:
    if (preset := PRESETS.get(str(name).strip().lower())) is None:
        raise ConfigError(f"Unknown identity provider {name!r}. Use one of: {', '.join(PRESETS)}.")
    return preset
