"""This module makes the geometry of charts: scales, gauges, curves and the plan's graph."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, pairwise
from math import ceil, floor, inf, log10

from oloproof_reports import sentences
from oloproof_reports.view.blocks import Bar, Box, Chart, Gauge, Graph, Inline, Point, PointMark, Tick
from oloproof_reports.view.pieces import interval_name
from oloproof_reports.view.records import TONES
from oloproof_schema.plan import Step
from oloproof_schema.release.verdict import Decision, Measurement, Verdict
from oloproof_schema.runs.record import Curve
from oloproof_schema.scoring.plan import UNBOUNDED, Metric

MOST_POINTS = 400
_MOST_MARKS = 60
_WIDEST_REACH = 4
_COUNT = Metric(name="failures", evaluator="", kind="mean", low=0, high=1e15)


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    marks: list[float]

    @classmethod
    def around(cls, values: Iterable[float], bounds: tuple[float, float], least_step: float = 0) -> "Scale":
        """Round ends and about four steps, with a margin where `bounds` leave room for one."""
        ordered = sorted(value for value in values if abs(value) < UNBOUNDED / 100) or [0, 1]
        bounds = min(bounds[0], ordered[0]), max(bounds[1], ordered[-1])
        margin = (ordered[-1] - ordered[0]) * 0.08 or min(bounds[1] - bounds[0], max(abs(ordered[0]), 1)) * 0.05
        low, high = max(ordered[0] - margin, bounds[0]), min(ordered[-1] + margin, bounds[1])
        rough = max((high - low) / 4, least_step, abs(high) * 1e-9) or 1
        unit = 10.0 ** floor(log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough * 0.999)
        first = floor(low / step + 1e-9)
        marks = [count * step for count in range(first, max(ceil(high / step - 1e-9), first + 1) + 1)]
        return cls(marks[0], marks[-1], marks)

    def at(self, value: float) -> float:
        return round(min(max((value - self.low) / (self.high - self.low), 0), 1) * 100, 2)

    def down(self, value: float) -> float:
        return round(100 - self.at(value), 2)

    def bar(self, measured: Measurement, mark: float | None = None) -> Bar:
        estimate, marked = (None if value is None else self.at(value) for value in (measured.estimate, mark))
        return Bar(self.at(measured.interval.lower), self.at(measured.interval.upper), estimate, marked)


def scale_for(measurements: Iterable[Measurement], metric: Metric, also: Iterable[float | None] = ()) -> Scale:
    values = [value for m in measurements for value in (m.interval.lower, m.interval.upper, m.estimate)]
    return Scale.around((value for value in (*values, *also) if value is not None), (metric.low, metric.high))


def gauge(decision: Decision, metric: Metric) -> Gauge:
    difference = decision.is_difference
    least, most = decision.min, decision.max
    if decision.max_failures is not None:
        # Missing cases stretch the count as they do an interval.
        metric, most, failures = _COUNT, decision.max_failures, decision.failures or 0
        worst = failures + decision.cases.missing
        scale = Scale.around([0, worst, most + 1, 3], (0, _COUNT.high), least_step=1)
        bar = Bar(scale.at(failures), scale.at(worst), scale.at(failures))
    else:
        width = metric.high - metric.low
        values = (decision.interval.lower, decision.interval.upper, decision.estimate, least, most)
        bounds = (-width * decision.compares, width) if difference else (metric.low, metric.high)
        scale = Scale.around([value for value in values if value is not None] + [0] * difference, bounds)
        bar = scale.bar(decision)

    def label(value: float) -> str:
        return sentences.threshold(value, metric, difference)

    signs = "><" if decision.kind == "superiority" else "≥≤"
    ends = [(sign, end) for sign, end in zip(signs, (least, most), strict=True) if end is not None]
    thresholds = [Tick(scale.at(end), "") for _, end in ends]
    if ends:
        words = f"within ±{label(ends[1][1]).lstrip('+')}" if len(ends) == 2 else f"{ends[0][0]} {label(ends[0][1])}"
        thresholds[0] = Tick(thresholds[0].at, f"needs {words}" + " failures" * (metric is _COUNT))
    return Gauge(
        bar,
        allowed=(0 if least is None else scale.at(least), 100 if most is None else scale.at(most)),
        thresholds=thresholds,
        ticks=[Tick(scale.at(mark), label(mark).removesuffix(" points")) for mark in scale.marks],
    )


@dataclass
class Reading:
    """One point of a chart, in its metric's units."""

    x_label: str
    label: str
    value: float | None
    band: tuple[float, float] | None = None
    threshold: float | None = None
    tone: PointMark = "neutral"
    after_break: bool = False
    path: str = ""
    """The page of its run or check."""


def reading(measured: Measurement, metric: Metric, x_label: str, name: str) -> Reading:
    label = f"{name}: {sentences.number(measured.estimate, metric)} ({sentences.interval(measured, metric)})"
    band = None if measured.estimate is None else (measured.interval.lower, measured.interval.upper)
    return Reading(x_label, label, measured.estimate, band)


def apply_rule(reading: Reading, verdict: Verdict, metric: Metric) -> None:
    """Gives it the threshold and the state of the metric's rule over the whole suite. An unpassed rule comes first."""
    rules = [
        decision
        for decision in verdict.decisions
        if decision.metric == metric.name and not (decision.scope or decision.is_difference)
    ]
    if rule := min(rules, key=lambda decision: (decision.state == "PASS", decision.kind != "interval"), default=None):
        reading.tone, reading.threshold = TONES[rule.state], rule.min if rule.min is not None else rule.max


def key_for(drawn: Sequence[Chart], confidence: float) -> list[tuple[str, str]]:
    tones = {point.tone for chart in drawn for point in chart.points}
    return [
        ("band", interval_name(confidence)),
        *[("threshold", "threshold")] * any(chart.threshold for chart in drawn),
        *((tone, sentences.STATES[state].lower()) for state, tone in TONES.items() if tone in tones),
        *[("break", "suite changed")] * any(chart.breaks for chart in drawn),
    ]


def chart(
    title: str,
    value: str,
    note: Inline,
    readings: Sequence[Reading],
    metric: Metric,
    xs: Sequence[float] | None = None,
    whole_range: bool = False,
) -> Chart:
    """Readings are evenly spaced, unless `xs` gives their places."""
    values = [v for r in readings for v in (r.value, r.threshold, *(r.band or ())) if v is not None]
    scale = Scale.around(values + [metric.low, metric.high] * whole_range, (metric.low, metric.high))
    places = _places(xs or range(len(readings)))
    reach = min([_WIDEST_REACH, *(round((right - left) / 2, 2) for left, right in pairwise(places))])
    points = [
        Point(
            x,
            None if reading.value is None else scale.down(reading.value),
            reading.band and (scale.down(reading.band[1]), scale.down(reading.band[0])),
            reading.tone,
            reading.label,
            reading.path,
            reach,
        )
        for x, reading in zip(places, readings, strict=True)
    ]
    stretches = [list(group) for measured, group in groupby(points, lambda point: point.y is not None) if measured]
    edges = [0, *(round((left + right) / 2, 2) for left, right in pairwise(places)), 100]
    return Chart(
        title,
        value,
        note,
        _sparkline(points),
        points=_marked(points),
        band="".join(_band(stretch) for stretch in stretches if all(point.band for point in stretch)),
        line="".join("M" + "L".join(f"{point.x} {point.y}" for point in stretch) for stretch in stretches),
        threshold=_steps([reading.threshold for reading in readings], edges, scale),
        lone=any(len(stretch) == 1 for stretch in stretches),
        breaks=[edge for edge, reading in zip(edges, readings, strict=False) if reading.after_break][-_MOST_MARKS:],
        x_ticks=_x_ticks(places, readings, every=xs is not None),
        y_ticks=[Tick(scale.down(mark), sentences.threshold(mark, metric)) for mark in scale.marks],
    )


def curve(title: str, note: str, drawn: Curve) -> Chart:
    """Both axes have one scale, so that the diagonal means something."""
    is_of_shares = drawn.kind != "predicted_actual"
    scale = Scale(0, 1, [0, 0.25, 0.5, 0.75, 1]) if is_of_shares else Scale.around(chain(*drawn.points), (-inf, inf))
    points = [
        Point(
            scale.at(x),
            scale.down(y),
            (scale.down(band[1]), scale.down(band[0])) if band else None,
            "neutral",
            f"{y:g} at {x:g}",
        )
        for x, y, *band in drawn.points
    ]
    return Chart(
        title,
        "",
        note,
        "".join(_sparkline([min(points, key=lambda point: abs(point.x - x))]) for x in range(0, 101, 5)),
        points=points if drawn.kind in ("reliability", "predicted_actual") else [],
        band="" if is_of_shares else _band(points),
        line="M" + "L".join(f"{point.x} {point.y}" for point in points),
        threshold="" if drawn.kind == "precision_recall" else "M0 100L100 0",
        lone=False,
        breaks=[],
        x_ticks=[Tick(scale.at(mark), f"{mark:g}") for mark in scale.marks],
        y_ticks=[Tick(scale.down(mark), f"{mark:g}") for mark in scale.marks],
        square=True,
    )


def _sparkline(points: list[Point]) -> str:
    return "".join("·" if point.y is None else "█▇▆▅▄▃▂▁"[min(int(point.y * 0.08), 7)] for point in points[-24:])


def _places(xs: Sequence[float]) -> list[float]:
    low, high = min(xs), max(xs)
    return [round(4 + 92 * (x - low) / (high - low), 2) if high > low else 50 for x in xs]


def _marked(points: list[Point]) -> list[Point]:
    """On a crowded line, only the last point and those that stand out get a mark."""
    if len(points) <= _MOST_MARKS:
        return points
    notable = [point for point in points[:-1] if point.y is None or point.tone not in ("good", "neutral")]
    return [*notable[-_MOST_MARKS:], points[-1]]


def _band(points: list[Point]) -> str:
    sides = [(point.x, point.band) for point in points if point.band]
    corners = [*(f"{x} {top}" for x, (top, _) in sides), *(f"{x} {bottom}" for x, (_, bottom) in reversed(sides))]
    return f"M{'L'.join(corners)}Z"


def _steps(thresholds: Sequence[float | None], edges: Sequence[float], scale: Scale) -> str:
    path, start = "", 0
    for threshold, same in groupby(thresholds):
        end = start + len(list(same))
        path += "" if threshold is None else f"M{edges[start]} {scale.down(threshold)}H{edges[end]}"
        start = end
    return path


def _x_ticks(places: Sequence[float], readings: Sequence[Reading], every: bool) -> list[Tick]:
    ticks: list[Tick] = []
    for place, reading in zip(places, readings, strict=True):
        if not ticks or (place - ticks[-1].at >= 12 if every else place == places[-1]):
            ticks.append(Tick(place, reading.x_label))
    return ticks


def graph(steps: Sequence[Step]) -> Graph:
    """Each step stands as far right as it can, which lines up steps of a kind. Implied edges are left out."""
    index = {step.id: number for number, step in enumerate(steps)}
    ancestors: list[set[int]] = []
    edges: list[tuple[int, int]] = []
    for number, step in enumerate(steps):
        needs = {index[name] for name in step.needs if index.get(name, number) < number}
        implied = {ancestor for need in needs for ancestor in ancestors[need]}
        ancestors.append(needs | implied)
        edges += [(need, number) for need in sorted(needs - implied)]
    heights = [0] * len(steps)
    for start, end in reversed(edges):
        heights[start] = max(heights[start], heights[end] + 1)
    columns = [max(heights) - height for height in heights]
    taken = Counter[int]()
    rows: list[float] = []
    for number, column in enumerate(columns):
        # A long edge runs along its target's row, which stays free in the columns that it crosses.
        crossed = range(min((columns[start] + 1 for start, end in edges if end == number), default=column), column + 1)
        rows.append(row := max(taken[other] for other in crossed))
        for other in crossed:
            taken[other] = row + 1
    for end in (0, -1):
        if taken[columns[end]] == 1 and not any(columns[a] + 1 < columns[b] == columns[end] for a, b in edges):
            rows[end] = max(rows) / 2
    return Graph([Box(step.id, step.kind, x, y) for step, x, y in zip(steps, columns, rows, strict=True)], edges)


def time_labels(times: Sequence[str]) -> list[str]:
    """Dates, or times of day when they all fall on one date."""
    first, last = times[0], times[-1]
    start, end = (0, 10) if first[:10] != last[:10] or first == last else (11, 16 if first[:16] != last[:16] else 19)
    return [time[start:end] for time in times]
