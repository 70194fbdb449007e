"""The providers that are known by name: where each is, and how it departs from its protocol."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal
from urllib.parse import urlsplit

from recado.errors import ConfigError

Protocol = Literal["chat", "responses", "messages"]


@dataclass(frozen=True, slots=True)
class Provider:
    label: str  # As OpenTelemetry's `gen_ai.provider.name` spells it.
    base_url: str = ""
    key_variable: str = ""  # Read for `base_url` alone.
    protocol: Protocol = "chat"
    key_header: str = ""  # In place of a bearer token, for a key that isn't from a function.
    cap_field: str = "max_tokens"  # In Chat Completions, as is the next.
    asks_for_usage: bool = True
    history_size: int | None = None
    self_hosted: bool = False  # So that no list price applies.
    follows_references: bool = True  # In a tool's schema.
    # A cloud has an address for each account, and under it a path for each protocol.
    url_variable: str = ""
    default_url: Callable[[], str] = str  # From the cloud's own variables, if that one is unset.
    paths: Mapping[Protocol, str] = field(default_factory=dict)
    protocols: Mapping[str, Protocol] = field(default_factory=dict)  # By a pattern of the name.

    def protocol_of(self, model: str) -> Protocol:
        found = (each for pattern, each in self.protocols.items() if re.search(pattern, model))
        return next(found, self.protocol)


def _setting(*variables: str) -> str:
    """The first that is set. It becomes part of an address that a key is sent to."""
    value = next(filter(None, (os.environ.get(each, "").strip() for each in variables)), "")
    if not re.fullmatch(r"[a-z0-9-]+", value):
        raise ConfigError(f"Set {variables[0]} to a name in lower case, or pass base_url=.")
    return value


def _bedrock_url() -> str:
    return f"https://bedrock-mantle.{_setting('AWS_REGION', 'AWS_DEFAULT_REGION')}.api.aws"


def _vertex_url() -> str:
    project, location = _setting("GOOGLE_CLOUD_PROJECT"), _setting("GOOGLE_CLOUD_LOCATION")
    hosts = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}
    host = hosts.get(location, f"{location}-aiplatform")
    return f"https://{host}.googleapis.com/v1/projects/{project}/locations/{location}"


_CAP = "max_completion_tokens"
# What follows an account's address in the URL of a request, which portals offer for copying.
_REQUEST_PATH = re.compile(
    r"/(?:openai(?:/(?:v1|deployments|responses)\b.*)?|models(?:/chat/completions)?)$"
)
GATEWAY = Provider("custom", cap_field=_CAP, follows_references=False)  # It may be Ollama.
PROVIDERS = {
    "openai": Provider(
        "openai", "https://api.openai.com/v1", "OPENAI_API_KEY", "responses", cap_field=_CAP
    ),
    "anthropic": Provider(
        "anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "messages"
    ),
    "azure": Provider(
        "azure.ai.openai",
        key_variable="AZURE_OPENAI_API_KEY",
        protocol="responses",
        key_header="api-key",
        cap_field=_CAP,
        url_variable="AZURE_OPENAI_ENDPOINT",
        paths={"chat": "/openai/v1", "responses": "/openai/v1"},
    ),
    "bedrock": Provider(
        "aws.bedrock",
        key_variable="AWS_BEARER_TOKEN_BEDROCK",
        cap_field=_CAP,
        url_variable="BEDROCK_ENDPOINT",
        default_url=_bedrock_url,
        paths={"chat": "/v1", "responses": "/openai/v1", "messages": "/anthropic"},
        protocols={r"\banthropic\.": "messages", r"\bopenai\.gpt-\d": "responses"},
    ),
    "vertex": Provider(
        "gcp.vertex_ai",
        key_variable="GOOGLE_OAUTH_ACCESS_TOKEN",
        url_variable="VERTEX_ENDPOINT",
        default_url=_vertex_url,
        paths={"chat": "/endpoints/openapi", "messages": "/publishers/anthropic/models"},
        protocols={"^claude": "messages"},
    ),
    "gemini": Provider(
        "gcp.gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"
    ),
    "mistral": Provider(
        "mistral_ai", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", asks_for_usage=False
    ),
    "groq": Provider("groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", cap_field=_CAP),
    "deepseek": Provider("deepseek", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"),
    "openrouter": Provider("openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    # By default it reads 4,096 tokens, and silently drops the rest.
    "ollama": Provider(
        "ollama",
        "http://127.0.0.1:11434/v1",
        history_size=8000,
        self_hosted=True,
        follows_references=False,
    ),
    "vllm": Provider(
        "vllm", "http://127.0.0.1:8000/v1", self_hosted=True, follows_references=False
    ),
    "llamacpp": Provider("llama.cpp", "http://127.0.0.1:8080/v1", self_hosted=True),
}


def provider_at(name: str | None, base_url: str | None, protocol: Protocol) -> Provider:
    """A provider by name, or by its own address. At any other address it has no key to read."""
    base_url = base_url and base_url.strip().rstrip("/")
    if name is None:
        hosted = (each for each in PROVIDERS.values() if each.key_variable and each.base_url)
        found = next((each for each in hosted if _is_at(each, base_url)), GATEWAY)
    elif name in PROVIDERS:
        found = PROVIDERS[name]
    else:
        raise ConfigError(f"Unknown provider {name!r}. Use one of: {', '.join(PROVIDERS)}.")
    if found.paths:
        if not (path := found.paths.get(protocol, "")) and base_url is None:
            raise ConfigError(f"{name} doesn't speak this protocol. Use OpenAIChat.")
        if base_url and re.fullmatch(r"(.*/locations/[^/]+)?", urlsplit(base_url).path):
            base_url += path
        found = replace(found, base_url=_account_url(found, needed=base_url is None) + path)
    if base_url is None or _is_at(found, base_url):
        return found
    return replace(found, base_url=base_url or "", key_variable="")


def _account_url(cloud: Provider, *, needed: bool) -> str:
    try:
        url = urlsplit(os.environ.get(cloud.url_variable, "").strip() or cloud.default_url())
        if url.scheme not in ("http", "https") or not url.netloc:
            raise ConfigError(
                f"Set {cloud.url_variable} to an https:// address, or pass base_url=."
            )
    except ConfigError:
        if needed:
            raise
        return ""
    return f"{url.scheme}://{url.netloc}{_REQUEST_PATH.sub('', url.path.rstrip('/'))}"


def _is_at(provider: Provider, base_url: str | None) -> bool:
    return base_url in (provider.base_url, provider.base_url.removesuffix("/v1"))
