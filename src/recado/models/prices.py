"""What a call costs: at the application's own prices, or at those that genai-prices ships."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from recado.errors import ConfigError
from recado.imports import importing
from recado.messages import Usage


@dataclass(frozen=True, slots=True)
class Price:
    """US dollars for a million tokens. Cached tokens cost as much as other input unless set."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None

    def __post_init__(self) -> None:
        for rate in (self.input, self.output, self.cache_read or 0, self.cache_write or 0):
            if not isinstance(rate, int | float) or not 0 <= rate < float("inf"):
                raise ConfigError(f"Price takes dollars for a million tokens, not {rate!r}.")

    def of(self, usage: Usage) -> float:
        read, written = usage.cache_read_tokens, usage.cache_write_tokens
        return (
            max(usage.input_tokens - read - written, 0) * self.input
            + read * (self.input if self.cache_read is None else self.cache_read)
            + written * (self.input if self.cache_write is None else self.cache_write)
            + usage.output_tokens * self.output
        ) / 1e6


@lru_cache(maxsize=256)
def listed(name: str, url: str) -> Callable[[int], Price] | None:
    """The price now, by the size of the prompt: this server's own, or else that of the maker."""
    with importing():
        from genai_prices.data_snapshot import get_snapshot

        snapshot = get_snapshot()
    try:
        provider = snapshot.find_provider(None, None, url)
    except LookupError:
        provider = None
    try:
        _, model = snapshot.find_provider_model(name, provider, None, None)
    except LookupError:
        return None
    # An entry with no rate for tokens may be free, or billed in some other way.
    if model.get_prices(datetime.now(UTC)).input_mtok is None and not name.endswith(":free"):
        return None

    @lru_cache(maxsize=1)
    def tiers(minute: float) -> list[tuple[int, Price]]:
        """Some rates change with the date or the hour."""
        return _tiers(model.get_prices(datetime.fromtimestamp(minute * 60, UTC)))

    def price(tokens: int) -> Price:
        return next(each for least, each in tiers(time.time() // 60) if tokens >= least)

    return price


def _tiers(prices: Any) -> list[tuple[int, Price]]:
    """Each price with the smallest prompt that it applies to, from the largest down."""
    rates = (prices.input_mtok, prices.output_mtok, prices.cache_read_mtok, prices.cache_write_mtok)
    starts = {0, *(tier.start + 1 for rate in rates for tier in getattr(rate, "tiers", ()))}

    def price(tokens: int) -> Price:
        sent, made, read, written = (_rate(each, tokens) for each in rates)
        return Price(sent or 0, made or 0, read, written)

    return [(least, price(least)) for least in sorted(starts, reverse=True)]


def _rate(rate: Any, input_tokens: int) -> float | None:
    """Past a tier's start, its rate holds for every token."""
    if hasattr(rate, "tiers"):
        passed = [tier.price for tier in rate.tiers if input_tokens > tier.start]
        return float(passed[-1] if passed else rate.base)
    return None if rate is None else float(rate)
