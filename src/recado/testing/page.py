"""An evaluation's results as one HTML file, with no script and nothing to fetch.

The page is a tree of elements, so text can't become markup.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from recado.testing.judging import shown, spelled
from recado.testing.reports import duration, figures
from recado.testing.results import Exchange, Failure, Rate, Results, Score, Trial, percent
from recado.text import visible

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_COLOURS = 6  # As many as the style sheet has.
_PERCENTS = {share: f"{share:.0%}" for share in (0, 0.25, 0.5, 0.75, 1)}
Row = tuple[str, list[Element], str]  # A plot's label, marks and figure.


def _tag(selector: str, *content: Element | str | None, **attributes: str) -> Element:
    name, *classes = selector.split(".")
    element = Element(name, {"class": " ".join(classes)} if classes else {}, **attributes)
    for each in content:
        if isinstance(each, str):
            text = visible(each, keep="\n")
            if len(element):
                element[-1].tail = (element[-1].tail or "") + text
            else:
                element.text = (element.text or "") + text
        elif each is not None:
            element.append(each)
    return element


def as_html(results: Results) -> bytes:
    scores, style = results.scores, Element("style")
    style.text = Path(__file__).with_name("page.css").read_text("utf-8")
    cases: dict[str, dict[str, list[Trial]]] = {}
    for trial in results.trials:
        cases.setdefault(trial.case, {}).setdefault(trial.contender, []).append(trial)
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", **{"http-equiv": "Content-Security-Policy"}, content=_POLICY),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("title", f"{results.suite}: evaluation"),
        style,
    )
    size = f"{_count(len(cases), 'case')}, {_count(len(scores[0].pass_k), 'trial')} of each"
    main = _tag(
        "main",
        _tag("h1", f"Evaluation of {results.suite}"),
        _tag("p.aside", f"{size} · {results.at.day} {results.at:%B %Y, %H:%M} UTC"),
        _tag("div.headlines", *map(_headline, scores, range(len(scores)))),
        _tag("div.scrolls", _table(scores)),
        _tag("p.legend", *map(_name, scores, range(len(scores)))),
        _tag("div.plots", *_plots(results)),
        _tag("h2", "Cases"),
        _tag("p.aside", "Failures come first. Open a case for its transcripts."),
        _tag(
            "div.scrolls",
            _tag("div.line.heading", _tag("span", "Case"), *map(_name, scores, range(len(scores)))),
            *(_case(name, cases[name]) for name in sorted(cases, key=lambda n: _rank(cases[n]))),
        ),
        style=f"--contenders: {len(scores)}",
    )
    page = _tag("html", head, _tag("body", main), lang="en")
    return f"<!doctype html>{tostring(page, 'unicode', method='html')}".encode()


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _name(score: Score, number: int) -> Element:
    return _tag(f"span.name.c{number % _COLOURS}", score.contender)


def _headline(score: Score, number: int) -> Element:
    wrong = score.failures.get("wrong effect", 0)
    effects = f"{_count(wrong, 'trial')} had a wrong effect" if wrong else "No wrong effect"
    rate = _tag("p", _tag("strong", percent(score.pass_k[0].value)), " passed")
    return _tag("div", _name(score, number), rate, _tag("p.bad" if wrong else "p.good", effects))


def _table(scores: Sequence[Score]) -> Element:
    columns = [figures(score) for score in scores]
    names = (_tag("th", _name(score, n), scope="col") for n, score in enumerate(scores))
    rows = [_tag("tr", _tag("td"), *names)]
    for label in columns[0]:
        some = "td.bad" if label == "Wrong effects" else "td"
        cells = [_tag("td" if each[label] == "0" else some, each[label]) for each in columns]
        rows.append(_tag("tr", _tag("th", label, scope="row"), *cells))
    return _tag("table", *rows)


def _plots(results: Results) -> list[Element]:
    scores = results.scores

    def rates(label: str, each: Sequence[Rate]) -> list[Row]:
        return [
            (label * (n == 0), _span(n, rate.low, rate.value, rate.high), percent(rate.value))
            for n, rate in enumerate(each)
        ]

    rows = rates("All cases", [score.pass_k[0] for score in scores])
    for tag in scores[0].by_tag:
        rows += rates(tag, [score.by_tag[tag] for score in scores])
    plots = [_plot("Pass rate", "With its 95% interval.", rows, _PERCENTS)]
    if (repeats := len(scores[0].pass_k)) > 1:
        rows = []
        for k in sorted({1, 2, 3, 5, 10, 25, repeats}.intersection(range(repeats + 1))):
            rows += rates(f"k = {k}", [score.pass_k[k - 1] for score in scores])
        plots.append(_plot("pass^k", "The chance that k trials all pass.", rows, _PERCENTS))
    plots.append(_latency(results))
    if kinds := list(dict.fromkeys(kind for score in scores for kind in score.failures)):
        most, rows = max(n for score in scores for n in score.failures.values()), []
        for kind in kinds:
            for n, score in enumerate(scores):
                count = score.failures.get(kind, 0)
                rows.append((kind.capitalize() * (n == 0), _bar(n, count / most), str(count)))
        plots.append(_plot("Why trials failed", "A trial may fail in several ways.", rows, {}))
    return plots


def _latency(results: Results) -> Element:
    slowest = max(*(score.p95_seconds for score in results.scores), 0.002)
    unit = 10 ** math.floor(math.log10(slowest))
    end = next(unit * n for n in (1, 2, 4, 6, 8, 10, 20) if unit * n >= slowest)
    rows: list[Row] = []
    for label, figure in (("Median", "median_seconds"), ("95th percentile", "p95_seconds")):
        for n, score in enumerate(results.scores):
            seconds = getattr(score, figure)
            rows.append((label * (n == 0), _bar(n, seconds / end), duration(seconds)))
    ticks = {0: "0", 0.5: duration(end / 2), 1: duration(end)}
    return _plot("Time to reply", "From a message to its reply.", rows, ticks)


def _bar(number: int, share: float) -> list[Element]:
    return [_tag(f"i.bar.c{number % _COLOURS}", style=f"width: {share:.1%}")]


def _span(number: int, low: float, value: float, high: float) -> list[Element]:
    colour = f"c{number % _COLOURS}"
    return [
        _tag(f"i.range.{colour}", style=f"left: {low:.1%}; width: {high - low:.1%}"),
        _tag(f"i.dot.{colour}", style=f"left: {value:.1%}"),
    ]


def _plot(title: str, note: str, rows: Sequence[Row], ticks: dict[float, str]) -> Element:
    """A row with a label starts a group, which has a row for each contender."""
    lines = [
        _tag(
            "div.row.first" if label else "div.row",
            _tag("span", label, title=visible(label)),
            _tag("span.track", *marks),
            _tag("span.figure", figure),
        )
        for label, marks, figure in rows
    ]
    labels = (_tag("b", text, style=f"left: {at:.0%}") for at, text in ticks.items())
    axis = _tag("div.row.axis", _tag("span"), _tag("span.track", *labels)) if ticks else None
    return _tag(
        "figure", _tag("figcaption", _tag("h3", title), _tag("p.aside", note)), *lines, axis
    )


def _rank(trials: dict[str, list[Trial]]) -> tuple[bool, int]:
    every = [trial for each in trials.values() for trial in each]
    return not any(each.has("wrong effect") for each in every), sum(each.passed for each in every)


def _case(name: str, trials: dict[str, list[Trial]]) -> Element:
    tags = next(iter(trials.values()))[0].tags
    title = _tag("span.title", name, *(_tag("small", tag) for tag in tags))
    marks = [_tag("span.marks", *map(_mark, each)) for each in trials.values()]
    columns = [_tag("div", *map(_trial, _alike(each))) for each in trials.values()]
    return _tag("details", _tag("summary.line", title, *marks), _tag("div.trials", *columns))


def _mark(trial: Trial) -> Element:
    kinds = ", ".join(dict.fromkeys(each.kind for each in trial.failures))
    return _tag("b.bad", "✕", title=kinds) if kinds else _tag("b.good", "✓", title="passed")


def _alike(trials: list[Trial]) -> list[list[Trial]]:
    """Repeats that differ only in their time are shown once."""
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        said = [(each.text, each.reply, each.calls) for each in trial.exchanges]
        groups.setdefault(repr([said, trial.failures, trial.changes]), []).append(trial)
    return list(groups.values())


def _trial(alike: list[Trial]) -> Element:
    trial, numbers = alike[0], ", ".join(str(each.repeat) for each in alike)
    which = _tag("span.aside", f" · trial{'s' * (len(alike) > 1)} {numbers}")
    parts = [_tag("h4", _mark(trial), f" {trial.contender}", which)]
    for number, exchange in enumerate(trial.exchanges, 1):
        parts += _exchange(exchange)
        parts += [_failure(each) for each in trial.failures if each.turn == number]
    for path, (old, new) in trial.changes.items():
        parts.append(
            _tag("p.call", _tag("small", "changed"), f"{path}: {shown(old)} → {shown(new)}")
        )
    later = [each for each in trial.failures if not 0 < (each.turn or 0) <= len(trial.exchanges)]
    return _tag("article", *parts, *map(_failure, later))


def _exchange(exchange: Exchange) -> list[Element]:
    acts = "" if exchange.action == "say" else f" {exchange.action}s"
    calls = [
        _tag(
            "p.call",
            _tag("small", call.status),
            spelled(call),
            title=shown(call.data or call.message),
        )
        for call in exchange.calls
    ]
    return [
        _tag("p.said", _tag("small", exchange.user + acts), exchange.text),
        *calls,
        _tag(
            "p.replied", _tag("small", f"assistant · {duration(exchange.seconds)}"), exchange.reply
        ),
    ]


def _failure(failure: Failure) -> Element:
    return _tag("p.failure", _tag("strong", f"{failure.kind.capitalize()}. "), failure.detail)
