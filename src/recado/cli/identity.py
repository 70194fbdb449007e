"""The settings that say who a token's user is, for `serve`, `token` and `doctor`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

from recado.cli.target import option

if TYPE_CHECKING:
    from recado.server import JWT

Provider = Annotated[
    str | None,
    option("JWT_PROVIDER", "auth0, clerk, cognito, entra, firebase, keycloak, okta or supabase."),
]
Secret = Annotated[str | None, option("JWT_SECRET", "The shared secret of tokens.")]
KeysUrl = Annotated[str | None, option("JWKS_URL", "Where the issuer lists its keys.")]
Issuer = Annotated[str | None, option("JWT_ISSUER", "The `iss` that tokens must have.")]
Audience = Annotated[str | None, option("JWT_AUDIENCE", "The audience that tokens must have.")]
TenantClaim = Annotated[
    str | None, option("JWT_TENANT_CLAIM", "The claim that names the tenant, or `none`.")
]
ScopesClaim = Annotated[
    str | None, option("JWT_SCOPES_CLAIM", "The claims that hold a user's rights, with commas.")
]
McpAudience = Annotated[
    str | None, option("MCP_AUDIENCE", "Serve /mcp, to tokens with this audience alone.")
]


def token_settings(
    provider: str | None,
    secret: str | None,
    jwks_url: str | None,
    issuer: str | None,
    tenant_claim: str | None,
    scopes_claim: str | None,
) -> "partial[JWT] | None":
    """What /v1 and /mcp have in common. None if nothing says how tokens are signed."""
    from recado.server import JWT

    if not (provider or secret or jwks_url):
        return None
    return partial(
        JWT,
        provider=provider,
        secret=secret,
        jwks_url=jwks_url,
        issuer=issuer,
        tenant_claim=tenant_claim,
        scopes_claim=scopes_claim,
    )
