"""What does it cost?"""

from collections.abc import Iterator

from reviewbench.analysis.by_arm import cost_and_yield, has_recall
from reviewbench.analysis.figures.time_and_cost import PairedChange, Spread
from reviewbench.analysis.study_report import Report
from reviewbench.report.charts import frontier_chart, pairs_chart
from reviewbench.report.sections.blocks import (
    UNKNOWN,
    Block,
    Cell,
    Charts,
    Note,
    Section,
    Table,
    arm_cell,
    arm_order,
    challengers,
    estimate,
    figure,
    in_words,
)
from reviewbench.support.writing import units
from reviewbench.support.writing.phrases import counted

_CHANGE_HEADINGS = ("Baseline's median", "Its median", "Ratio of medians", "Median paired change", "Typical pair")
_SPREAD_HEADINGS = ("Median", "Middle half", "90th percentile", "95th percentile", "Range")
_MEASURES = {
    "seconds": (
        "Time",
        units.seconds,
        "Runs are paired by case and repetition. The ratio of medians and the median paired change can point opposite "
        "ways. The typical pair is the geometric mean, with its 95% interval.",
    ),
    "cost": ("Cost", units.dollars, "Paired in the same way. A run bears its part of what excluded attempts cost."),
}


def costs_section(report: Report) -> Section:
    blocks: list[Block] = [_times(report), *_changes(report, "seconds"), *_pairs(report)]
    if any(figures.cost.known_usd or figures.cost_usd is not None for figures in report.arms.values()):
        blocks += [_costs(report), *_changes(report, "cost"), *_frontier(report), *_blends(report)]
    else:
        blocks.append(Note("No run has a recorded cost, so cost is unknown. That is not the same as free."))
    return Section("costs", "What does it cost?", [*blocks, *_metric_changes(report), *_metrics(report)])


def _spread(found: Spread | None, unit: units.Unit) -> list[Cell]:
    if found is None:
        return [Cell(UNKNOWN, hint="no run was measured"), *[Cell(UNKNOWN)] * (len(_SPREAD_HEADINGS) - 1)]
    middle, whole = units.span(found.p25, found.p75, unit), units.span(found.min, found.max, unit)
    return [Cell(text) for text in (unit(found.median), middle, unit(found.p90), unit(found.p95), whole)]


def _times(report: Report) -> Table:
    rows = []
    for arm in arm_order(report):
        runs = report.arms[arm].runs
        others = ", ".join(f"{n:,} {name}" for name, n in (("excluded", runs.excluded), ("missing", runs.missing)) if n)
        failed = Cell(f"{runs.failed:,} of {runs.completed + runs.failed:,}", others, "bad" * bool(runs.failed))
        rows.append([arm_cell(report, arm), *_spread(report.arms[arm].seconds, units.seconds), failed])
    if not any(figures.seconds for figures in report.arms.values()):
        return Table("Runs", ("Arm", "Failed runs"), [(row[0], row[-1]) for row in rows], "No run has a recorded time.")
    caption = "Whole reviews, with retries and failures."
    return Table("Review time", ("Arm", *_SPREAD_HEADINGS, "Failed runs"), rows, caption)


def _change(found: PairedChange, unit: units.Unit) -> list[Cell]:
    return [
        figure(found.baseline_median, unit),
        figure(found.challenger_median, unit),
        figure(found.ratio_of_medians, units.ratio_as_change, hint=found.reason),
        figure(found.median_paired_change, units.change, counted(found.pairs, "pair")),
        estimate(found.typical_ratio, units.ratio_as_change),
    ]


def _changes(report: Report, measure: str) -> Iterator[Table]:
    title, unit, caption = _MEASURES[measure]
    found = {arm: getattr(report.comparisons[arm], measure) for arm in challengers(report)}
    if rows := [[Cell(arm), *_change(change, unit)] for arm, change in found.items() if change.pairs]:
        yield Table(f"{title} against {report.baseline}", ("Arm", *_CHANGE_HEADINGS), rows, caption)


def _metric_changes(report: Report) -> Iterator[Table]:
    rows = [
        [Cell(in_words(name)), Cell(arm), *_change(change, _unit_of(name))]
        for arm in challengers(report)
        for name, change in report.comparisons[arm].metrics.items()
        if change.pairs
    ]
    if rows:
        rows.sort(key=lambda row: row[0].text)
        title = f"Other metrics against {report.baseline}"
        yield Table(title, ("Metric", "Arm", *_CHANGE_HEADINGS), rows, detail=len(rows) > 6)


def _unit_of(metric: str) -> units.Unit:
    return units.seconds if metric.endswith("seconds") else units.amount


def _pairs(report: Report) -> Iterator[Charts]:
    timed = {arm: pairs for arm in challengers(report) if (pairs := report.comparisons[arm].timed_pairs)}
    if timed:
        caption = (
            "Each dot is one case and repetition. Below the line, the arm was faster. A hollow dot has a failed run."
        )
        yield Charts(
            "Every pair", caption, [pairs_chart(arm, report.baseline or "", pairs) for arm, pairs in timed.items()]
        )


def _costs(report: Report) -> Table:
    rows = []
    for arm in arm_order(report):
        cost = report.arms[arm].cost
        total = Cell(
            units.dollars(cost.known_usd),
            f"{units.dollars(cost.excluded_usd)} on excluded runs" * bool(cost.excluded_usd),
        )
        if cost.unpriced_runs:
            floor = f"at least {total.text}" if cost.known_usd else UNKNOWN
            total = Cell(floor, f"{counted(cost.unpriced_runs, 'run')} with no cost")
        rows.append(
            [
                Cell(arm, units.listed(cost.basis, 2)),
                total,
                estimate(cost.per_case, units.dollars),
                estimate(cost.per_supported_concern, units.dollars),
                figure(cost.monthly_usd, units.dollars),
            ]
        )
    total_usd = units.dollars(sum(figures.cost.known_usd for figures in report.arms.values()))
    floor = "at least " * any(figures.cost.unpriced_runs for figures in report.arms.values())
    headings = ("Arm", "Total", "Per case", "Per supported concern", f"{report.monthly_reviews:,} reviews a month")
    return Table(
        "Cost", headings, rows, f"With retries, failures and excluded runs. All arms together cost {floor}{total_usd}."
    )


def _frontier(report: Report) -> Iterator[Charts]:
    points = cost_and_yield(report.arms)
    if len(points) > 1:
        name, unit = ("Recall", units.percent) if has_recall(report.arms) else ("Supported per case", units.number)
        caption = f"No arm is both cheaper and better than those on the frontier: {units.listed(report.frontier)}."
        yield Charts("Cost against quality", caption, [frontier_chart(points, report.frontier, name, unit)])


def _blends(report: Report) -> Iterator[Table]:
    rows = [
        [
            Cell("" if blend.share else f"{arm} with {report.baseline}"),
            Cell(f"{units.percent(blend.share)} to {blend.cheaper_arm}"),
            figure(blend.monthly_usd, units.dollars),
            figure(blend.precision, units.percent),
            figure(blend.recall, units.percent),
            figure(blend.supported_per_case, units.number),
            figure(blend.unsupported_per_case, units.number),
        ]
        for arm in challengers(report)
        for blend in report.comparisons[arm].blends
    ]
    if rows:
        headings = (
            "Arms",
            "Share of cases",
            "A month",
            "Precision",
            "Recall",
            "Supported per case",
            "Unsupported per case",
        )
        caption = "What to expect if cases were shared out at random."
        yield Table("Sending a share of cases to the cheaper arm", headings, rows, caption, detail=True)


def _metrics(report: Report) -> Iterator[Table]:
    rows = [
        [Cell(in_words(name)), arm_cell(report, arm), *_spread(found, _unit_of(name))]
        for arm in arm_order(report)
        for name, found in report.arms[arm].metrics.items()
    ]
    if rows:
        rows.sort(key=lambda row: row[0].text)
        yield Table("Other metrics, by arm", ("Metric", "Arm", *_SPREAD_HEADINGS), rows, detail=True)
