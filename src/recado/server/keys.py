"""An identity provider's public keys, followed through rotations and outages."""

import asyncio
import logging
import math
import re
import time
from typing import Any

import aiohttp
import jwt
from yarl import URL

from recado.errors import ConfigError
from recado.server.problems import Unauthorized, try_again

log = logging.getLogger("recado")
FRESH_SECONDS = 300.0
STALE_SECONDS = 3600.0  # How long keys are still trusted while their server can't be reached.
PAUSE_SECONDS = 1.0  # Between fetches, however many unknown keys are asked for.
LOOPBACK = ("localhost", "127.0.0.1", "::1")
_TIMEOUT = aiohttp.ClientTimeout(total=5)


class Keys:
    def __init__(self, url: str) -> None:
        self._url = URL(url)
        self._secure = self._url.scheme == "https"
        if not self._secure and self._url.host not in LOOPBACK:
            raise ConfigError("jwks_url must start with https://, or anyone could supply a key.")
        self._keys: list[jwt.PyJWK] = []
        self._issuers: dict[str | None, Any] = {}  # By the key's id.
        self._fetched_at = self._tried_at = -math.inf
        self._fetching: asyncio.Task[bool] | None = None

    async def find(self, id: str | None) -> jwt.PyJWK:
        age = time.monotonic() - self._fetched_at
        if age < STALE_SECONDS and (key := self._known(id)):
            if age > FRESH_SECONDS:
                self._refresh()
            return key
        if not await asyncio.shield(self._refresh()):
            raise try_again(503, "The identity provider's keys could not be fetched.")
        if key := self._known(id):
            return key
        raise Unauthorized("The token is signed with a key that its issuer doesn't list.")

    def may_sign_for(self, key: jwt.PyJWK, issuer: str) -> bool:
        """Entra lists all tenants' keys together, and says of each whose tokens it signs."""
        pattern = re.escape(str(self._issuers.get(key.key_id) or issuer))
        return re.fullmatch(pattern.replace(re.escape("{tenantid}"), "[^/]+"), issuer) is not None

    def _known(self, id: str | None) -> jwt.PyJWK | None:
        found = [key for key in self._keys if id in (None, key.key_id)]
        return found[0] if found and (id or len(found) == 1) else None

    def _refresh(self) -> asyncio.Task[bool]:
        if self._fetching is None or self._fetching.done():
            self._fetching = asyncio.create_task(self._fetch())
        return self._fetching

    async def _fetch(self) -> bool:
        await asyncio.sleep(max(0, self._tried_at + PAUSE_SECONDS - time.monotonic()))
        try:
            async with (
                aiohttp.ClientSession(timeout=_TIMEOUT, trust_env=self._secure) as session,
                session.get(self._url, allow_redirects=False) as response,
            ):
                if response.status != 200:
                    raise ValueError(f"HTTP {response.status}")
                document = await response.json(content_type=None)
                listed = jwt.PyJWKSet.from_dict(document).keys
        except (aiohttp.ClientError, OSError, ValueError, AttributeError, jwt.PyJWTError) as error:
            log.error("The keys at %s could not be fetched: %r", self._url.host, error)
            return False
        finally:
            self._tried_at = time.monotonic()
        self._keys = [key for key in listed if key.public_key_use in (None, "sig")]
        described = (each for each in document["keys"] if isinstance(each, dict))
        self._issuers = {each.get("kid"): each.get("issuer") for each in described}
        self._fetched_at = time.monotonic()
        return True
