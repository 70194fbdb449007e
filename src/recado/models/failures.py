"""What a server's error means: its cause, and whether asking again could help."""

import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from recado.models.protocol import ModelError

# Codes, not the word "billing": messages about plain rate limits link to the billing page too.
_SPENT = re.compile(
    r"insufficient_quota|credit[_ ]balance|spend_limit|usage_limit|billing_(?:not|hard|error)"
    r"|specified (?:workspace )?API usage limit"
)
_WRONG_KEY = re.compile(r"API_KEY_INVALID|API key (?:not valid|expired)|pass a valid API key")
_ABOUT_KEY = re.compile(r"(?<![a-z])(?:key|apikey|token|credential|auth)", re.I)
_FILTERED = re.compile(r"flagged|moderation|content[_ ]policy|guardrail|blocked")
# Azure's, OpenAI's, Anthropic's, Gemini's, DeepSeek's and Alibaba's, for a prompt that they refuse.
_REFUSED = re.compile(
    r"content[_ ](?:filter|policy|management)|ResponsibleAIPolicy|invalid_prompt|cyber_policy"
    r"|PROHIBITED_CONTENT|blockReason|Content Exists Risk|data_inspection_failed"
)
_RETRY_INFO = re.compile(rb'"retryDelay"\s*:\s*"(\d+(?:\.\d+)?)s"')  # Google's, in the body.
_NO_MODEL = re.compile(
    r"model_not_found|invalid[_ ]model\b|model not exist|not a valid model", re.I
)
_OVERFLOW = re.compile(
    r"context[ _](?:length|size|window|limit)|(?:prompt|input) (?:is )?too long|too many tokens"
    r"|maximum (?:model|prompt) length|input token count|reduce the length",
    re.I,
)
_STALE_REASONING = re.compile(
    r"Invalid `(?:signature|data)` in `|`redacted_thinking` blocks|invalid_encrypted_content"
    r"|(?:Corrupted|Invalid) thought signature|provided without its required"
    r"|Items are not persisted"
)
_INNER_STATUS = re.compile(r'"(?:code|status|status_code)": ?"?([45]\d\d)\b')
_INNER_TYPES = {
    "authentication_error": 401,
    "invalid_api_key": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit": 429,
    "invalid_request_error": 400,
    "invalid_prompt": 400,
}
_PASSING = (200, 408, 409, 429)


def failure(status: int, body: bytes, headers: Mapping[str, str]) -> ModelError:
    """Classify an error by its status and its body, which may also come inside a 200."""
    text = body[:4000].decode(errors="replace")
    if status == 200:
        inner = _INNER_STATUS.search(text)
        types = (code for name, code in _INNER_TYPES.items() if f'"{name}' in text)
        status = int(inner[1]) if inner else next(types, status)
    detail = f"HTTP {status}: {text}"
    if b"tool_use_failed" in body:
        return ModelError("malformed", detail)
    # The body may quote the user, who mustn't be able to make a provider look down for everyone.
    if status == 403 and _FILTERED.search(text):
        return ModelError("model_refused", "HTTP 403: a filter or firewall blocked the request")
    if status in (200, 400, 422, 451) and (refusal := _REFUSED.search(text)):
        return ModelError("model_refused", f"HTTP {status}: the prompt was refused ({refusal[0]})")
    if status == 402 or _SPENT.search(text):
        return ModelError("model_quota", f"the account is out of credit. {detail}")
    if status == 401 or (status == 403 and _ABOUT_KEY.search(text)) or _WRONG_KEY.search(text):
        # The body is left out, since it often quotes part of the key.
        return ModelError("model_key", f"HTTP {status}: the API key is missing, wrong or barred")
    if _STALE_REASONING.search(text):
        return ModelError("model_reasoning", detail)
    if status == 404 or (status < 500 and _NO_MODEL.search(text)):
        return ModelError("model_unknown", f"no such model or base_url. {detail}")
    if 300 <= status < 400:
        return ModelError("model_error", f"HTTP {status}: a redirect. Put its target in base_url")
    if status == 413 or (status != 429 and _OVERFLOW.search(text)):
        return ModelError("model_context", f"the prompt is too long for the model. {detail}")
    if status == 400 and "reasoning_effort" in text and "tools" in text:
        fix = "this model reasons with tools only on OpenAIResponses. Use that, or effort='none'"
        return ModelError("model_error", f"{fix}. {detail}")
    advice = headers.get("X-Should-Retry")
    passing = advice == "true" if advice else status in _PASSING or status >= 500
    return ModelError("model_error", detail, retry_after=_wait(headers, body) if passing else None)


def _wait(headers: Mapping[str, str], body: bytes) -> float:
    """The seconds that the server asks for, or 0."""
    for name, unit in (("Retry-After-Ms", 0.001), ("Retry-After", 1)):
        if re.fullmatch(r"\d+(?:\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    if delay := _RETRY_INFO.search(body):
        return float(delay[1])
    try:
        return max(
            parsedate_to_datetime(headers.get("Retry-After", "")).timestamp() - time.time(), 0
        )
    except (ValueError, OverflowError):
        return 0
