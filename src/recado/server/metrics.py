"""Prometheus metrics: totals over all tenants, whose labels name no tenant, user or tool."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from ipaddress import ip_address
from itertools import accumulate

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from starlette.requests import Request

from recado.api import Actions
from recado.assistant import Assistant
from recado.errors import StoreError
from recado.proposals import UNSETTLED
from recado.tally import DECISION_BOUNDS, Tally

SCOPE = "recado:metrics"  # Not an operator's scope, which is confined to one tenant.
_RELAYED = {"forwarded", "via", "x-forwarded-for", "x-forwarded-proto", "x-real-ip"}


def is_inside(request: Request) -> bool:
    """Whether it came straight from this machine or a private network, as a scraper's does."""
    if request.client is None or not _RELAYED.isdisjoint(request.headers):
        return False
    try:
        return not ip_address(request.client.host).is_global
    except ValueError:  # No socket's peer: a client in this process.
        return True


async def exposition(assistant: Assistant | Actions) -> bytes:
    try:
        unsettled = await assistant.unsettled()
    except StoreError:
        unsettled = None
    return generate_latest(_Reading(assistant.tally, unsettled))


@dataclass
class _Reading(Collector):
    tally: Tally
    unsettled: Mapping[str, tuple[int, float]] | None

    def collect(self) -> Iterator[Metric]:
        tally, usage = self.tally, self.tally.usage
        tokens = {"input": usage.input_tokens, "output": usage.output_tokens}
        for name, meaning, label, counts in (
            ("turns", "Turns, by status or stop reason.", "ending", tally.turns),
            ("denials", "Calls that the gate stopped.", "status", tally.denials),
            ("tokens", "Tokens of models.", "kind", tokens),
        ):
            counter = CounterMetricFamily(f"recado_{name}", meaning, labels=[label])
            for value, count in counts.items():
                counter.add_metric([value], count)
            yield counter
        yield CounterMetricFamily("recado_cost_dollars", "The cost of models.", usage.cost or 0)

        bounds = [*(str(float(each)) for each in DECISION_BOUNDS), "+Inf"]
        within = accumulate(tally.decisions[place] for place in range(len(bounds)))
        yield HistogramMetricFamily(
            "recado_decision_seconds",
            "From a proposal to its approval or rejection.",
            list(zip(bounds, within, strict=True)),
            tally.decision_seconds,
        )
        yield GaugeMetricFamily(
            "recado_store_up", "Whether the store answers.", self.unsettled is not None
        )
        if self.unsettled is not None:
            effects = GaugeMetricFamily(
                "recado_unsettled_effects", "Effects with no outcome yet.", labels=["state"]
            )
            for state in sorted(UNSETTLED):
                effects.add_metric([state], self.unsettled.get(state, (0, 0))[0])
            yield effects
            yield GaugeMetricFamily(
                "recado_oldest_uncertain_seconds",
                "How long the oldest uncertain effect has been so.",
                self.unsettled.get("uncertain", (0, 0))[1],
            )
