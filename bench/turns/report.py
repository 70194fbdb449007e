"""A run's figures as Markdown. `samples[row][contender]` is a list, with a dict for each repeat."""

from dataclasses import dataclass
from statistics import median

PEERS = {
    "agno": "Agno",
    "openai-agents": "OpenAI Agents",
    "langgraph": "LangGraph",
    "pydantic-ai": "pydantic-ai",
}
NAMES = {"recado": "Recado", **PEERS, "aiohttp": "Bare loop"}
UNRANKED = ("errors", "database_kb", "wal_kb")  # No ratio: the contenders store different things.


@dataclass(frozen=True)
class Line:
    row: str
    figure: str
    title: str
    unit: str
    times: float | None = None  # The goal, as a ratio to the best peer,
    under: float | None = None  # or as a bound.

    def values(self, samples, name):
        return [repeat[self.figure] for repeat in samples.get(self.row, {}).get(name, ())]

    def medians(self, samples, names):
        return {name: median(found) for name in names if (found := self.values(samples, name))}

    def ratio(self, samples):
        """How many times better Recado's median is than the best peer's."""
        own, peers = self.medians(samples, ["recado"]), self.medians(samples, PEERS).values()
        if not own.get("recado") or not peers or self.figure in UNRANKED:
            return None
        more_is_better = self.figure == "per_second"
        return own["recado"] / max(peers) if more_is_better else min(peers) / own["recado"]

    def goal(self, samples):
        if self.under and (own := self.values(samples, "recado")):
            goal = "none" if self.figure == "errors" else f"under {self.under}"
            met = max(own) < self.under
        elif self.times and (ratio := self.ratio(samples)):
            goal, met = "lower" if self.times == 1 else f"{self.times}x", ratio >= self.times
        else:
            return ""
        return f"{goal}: {'met' if met else '**missed**'}"


def over_http(row, title, times=None):
    return [
        Line(row, "per_second", title, "turns a second", times),
        Line(row, "p99", "…p99", "ms", times and 1),
        Line(row, "ms", "…the server", "ms of CPU"),
        Line(row, "postgres_ms", "…PostgreSQL", "ms of CPU"),
        Line(row, "database_kb", "…the database's growth", "kB"),
        Line(row, "wal_kb", "…WAL", "kB"),
    ]


CPU = [
    Line("memory", "ms", "Two reads, in memory", "ms of CPU", 5),
    Line("sqlite", "ms", "Two reads, on SQLite", "ms of CPU", 8),
    Line("streamed", "ms", "Two reads, streamed, on SQLite", "ms of CPU", 12),
    Line("approval", "ms", "An approved write, on SQLite", "ms of CPU", 6),
    Line("tools", "ms", "100 tools, in memory", "ms of CPU", 16),
    Line("history", "ms", "After 40 turns, on SQLite", "ms of CPU", 20),
]
LINES = [
    *CPU,
    *over_http("http", "HTTP on PostgreSQL", 8),
    *over_http("stream", "HTTP, streamed", 8),
    *over_http("write", "HTTP, an approved write"),
    Line("open", "mb", "2,000 turns at once", "peak MB", under=300),
    Line("open", "errors", "…failed", "turns", under=1),
    Line("open", "seconds", "…until the last answer", "s"),
    Line("cold", "seconds", "Cold start, until built", "s of CPU"),
    Line("cold", "mb", "…memory", "MB", 1),
    Line("first", "seconds", "Cold start, until the first answer", "s of CPU", 2),
    Line("first", "mb", "…memory", "MB"),
]


def number(value):
    if isinstance(value, int) or value >= 100:
        return f"{value:,.0f}"
    return f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def cell(values):
    if len(values) < 2:
        return "".join(map(number, values))
    return f"{number(median(values))} ({number(min(values))}–{number(max(values))})"


def markdown(head, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


def table(samples):
    names = [name for name in NAMES if any(name in row for row in samples.values())]
    rows = [
        [
            f"{line.title}, {line.unit}",
            *(cell(line.values(samples, name)) for name in names),
            f"{ratio:.1f}x" if (ratio := line.ratio(samples)) else "",
            line.goal(samples),
        ]
        for line in LINES
        if line.row in samples
    ]
    return markdown(["Median (range)", *map(NAMES.get, names), "Against the best", "Goal"], rows)


def soak_table(samples):
    head = ["Turns", "MB", "Sockets", "Open files", "Tasks", "Threads", "ms of CPU a turn"]
    return markdown(head, [map(number, sample.values()) for sample in samples])
