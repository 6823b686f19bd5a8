"""How sure are we?"""

from collections.abc import Iterator, Mapping

from reviewbench.analysis.figures.intervals import MIN_FAMILIES
from reviewbench.analysis.figures.quality import CaseGroup, Differences, Quality
from reviewbench.analysis.study_report import Report
from reviewbench.domain.vocabulary import KNOWN_DEFECT
from reviewbench.report.sections.blocks import (
    Block,
    Cell,
    Note,
    Points,
    Row,
    Section,
    Table,
    arm_cell,
    arm_order,
    challengers,
    estimate,
    figure,
    in_words,
    track_of,
    weighting_note,
)
from reviewbench.support.writing import units
from reviewbench.support.writing.phrases import counted

_FIGURES = {
    "precision": ("Precision", units.percent, units.points),
    "recall": ("Recall", units.percent, units.points),
    "unsupported_per_case": ("Unsupported per case", units.number, units.signed_number),
    "supported_per_case": ("Supported per case", units.number, units.signed_number),
}
_HEADINGS = [heading for heading, _, _ in _FIGURES.values()]
_GROUPINGS = {"split": "Tuning and holdout cases", "clean": "Clean cases and the rest", "kind": "By kind of case"}


def certainty_section(report: Report) -> Section:
    blocks: list[Block] = [_quality(report), *_further_figures(report)]
    if report.comparisons:
        blocks += [_differences(report), _reversals(report)]
    blocks += [_verdicts(report), *_breakdowns(report), *_classes(report), *_funnel(report), *_repetitions(report)]
    return Section("certainty", "How sure are we?", blocks)


def validity_section(report: Report) -> Section:
    sentences = [caveat.sentence for caveat in report.validity]
    block = Points("", sentences) if sentences else Note("None of the checks found a weakness.", "good")
    return Section("validity", "What weakens this study?", [block])


def _drawn(by_arm: Mapping[str, Quality] | Mapping[str, Differences], *, paired: bool) -> dict[str, list[Cell]]:
    """Each arm's four figures, on tracks that the arms share."""
    cells: dict[str, list[Cell]] = {arm: [] for arm in by_arm}
    for name, (_, unit, signed) in _FIGURES.items():
        found = {arm: getattr(figures, name) for arm, figures in by_arm.items()}
        track = (0, 1) if unit is units.percent and not paired else track_of(found.values(), around_zero=paired)
        for arm, each in found.items():
            cells[arm].append(estimate(each, signed if paired else unit, track))
    return cells


def _undecided(unresolved: int, pending: int) -> Cell:
    return Cell(f"{unresolved:,} unresolved", f"{pending:,} pending")


def _quality(report: Report) -> Table:
    drawn = _drawn(report.arms, paired=False)
    rows = [
        [arm_cell(report, arm), *drawn[arm], _undecided(counts.unresolved, counts.pending)]
        for arm in arm_order(report)
        if (counts := report.arms[arm].published)
    ]
    caption = "Under each figure is its 95% interval: the range in which the true figure probably lies."
    if report.size.families < MIN_FAMILIES:
        caption = f"With fewer than {MIN_FAMILIES} case families there are no intervals: these figures may be far off."
    return Table("Quality", ("Arm", *_HEADINGS, "Undecided"), rows, caption)


def _further_figures(report: Report) -> Iterator[Table]:
    columns = {"minor_per_case": units.number, "pooled_recall": units.percent, "matched_share": units.percent}
    rows = [
        [arm_cell(report, arm), *(estimate(getattr(report.arms[arm], name), unit) for name, unit in columns.items())]
        for arm in arm_order(report)
    ]
    caption = (
        "Pooled recall is an arm's share of the worthwhile concerns that any arm raised. It is relative to these arms, "
        "and no inventory of bugs. Matched share counts claims that describe a reference, a floor on precision."
    )
    table = Table("Other measures", ("Arm", "Minor per case", "Pooled recall", "Matched share"), rows, caption)
    if len(table.headings) > 1:
        yield table


def _differences(report: Report) -> Table:
    drawn = _drawn(report.comparisons, paired=True)
    rows = [[Cell(arm, counted(report.comparisons[arm].cases, "case")), *drawn[arm]] for arm in challengers(report)]
    caption = "On the cases that both ran. Where the interval spans zero, chance could explain the difference."
    return Table(f"Difference from {report.baseline}", ("Arm", *_HEADINGS), rows, caption)


def _reversals(report: Report) -> Points:
    sentences = [
        f"{arm}: the difference in {'time' if name == 'seconds' else in_words(name)} changes sides without "
        f"{'any one of ' * (len(cases) > 1)}{units.listed(cases, 4)}."
        for arm in challengers(report)
        for name, cases in report.comparisons[arm].reversals.items()
    ]
    nothing = (
        "No single case turns a difference around." if report.size.families > 1 else "One case family is all there is."
    )
    return Points("Does one case alone flip a result?", sentences or [nothing], detail=len(sentences) > 4)


def _verdicts(report: Report) -> Table:
    rows = []
    for arm in arm_order(report):
        figures = report.arms[arm]
        worst, best = figures.precision.worst, figures.precision.best
        rows.append(
            [
                arm_cell(report, arm),
                *(Cell(f"{count:,}") for count in figures.published.model_dump().values()),
                figure(worst, units.percent, "" if best is None else f"best {units.percent(best)}"),
                estimate(figures.rater_seconds_per_case, units.seconds),
            ]
        )
    headings = (
        "Arm",
        "Findings",
        "Supported",
        "Unsupported",
        "Unresolved",
        "Pending",
        "Worst precision",
        "Raters' time",
    )
    caption = (
        "A concern counts once in a run, however often it is worded. Worst and best: if every unresolved and pending "
        "concern were unsupported, or supported. Raters' time is that spent on unsupported concerns, per case."
    )
    caption = f"{caption} {weighting_note(report)}".strip()
    if non_claims := [f"{arm} {each.not_a_claim:,}" for arm, each in report.arms.items() if each.not_a_claim]:
        caption += f" Texts that raters found to be no claim count nowhere: {', '.join(non_claims)}."
    return Table("Published findings and their verdicts", headings, rows, caption)


def _group_rows(report: Report, group: CaseGroup) -> Iterator[Row]:
    drawn = _drawn(group.arms, paired=False)
    where = Cell(group.name, counted(group.cases, "case"))
    for arm in arm_order(report):
        figures = group.arms[arm]
        yield [where, arm_cell(report, arm), *drawn[arm], _undecided(figures.unresolved, figures.pending)]
        where = Cell("")


def _group_differences(report: Report, group: CaseGroup) -> Iterator[Row]:
    differences = {arm: figures.difference for arm, figures in group.arms.items() if figures.difference}
    drawn = _drawn(differences, paired=True)
    for at, arm in enumerate(challengers(report)):
        yield ["" if at else group.name, arm, *drawn[arm]]


def _breakdowns(report: Report) -> Iterator[Table]:
    for by, title in _GROUPINGS.items():
        groups = [group for group in report.groups if group.by == by]
        if rows := [row for group in groups for row in _group_rows(report, group)]:
            yield Table(
                title,
                ("Cases", "Arm", *_HEADINGS, "Undecided"),
                rows,
                detail=not (by == "split" or any(each.name == KNOWN_DEFECT for each in groups)),
            )
        if rows := [row for group in groups for row in _group_differences(report, group)]:
            yield Table(f"{title}: difference from {report.baseline}", ("Cases", "Arm", *_HEADINGS), rows, detail=True)


def _classes(report: Report) -> Iterator[Table]:
    arms = {arm: report.arms[arm] for arm in arm_order(report)}
    first = next(iter(arms.values()))
    if names := [in_words(name).capitalize() for name in first.recall_by_class]:
        rows = [
            [arm_cell(report, arm), *(estimate(found, units.percent) for found in figures.recall_by_class.values())]
            for arm, figures in arms.items()
        ]
        yield Table("Recall by category and severity", ("Arm", *names), rows, detail=True)
    if names := [in_words(name).capitalize() for name in first.supported_by_class]:
        rows = [
            [arm_cell(report, arm), *(Cell(f"{count:,}") for count in figures.supported_by_class.values())]
            for arm, figures in arms.items()
        ]
        yield Table("Supported concerns by category, severity and origin", ("Arm", *names), rows, detail=True)


def _funnel(report: Report) -> Iterator[Table]:
    rows = []
    for arm in arm_order(report):
        published, withheld = report.arms[arm].published, report.arms[arm].withheld
        if withheld.findings:
            undecided = withheld.unresolved + withheld.pending
            rows.append(
                [
                    arm_cell(report, arm),
                    Cell(f"{published.findings + withheld.findings:,}"),
                    Cell(f"{withheld.findings:,}", f"{counted(undecided, 'concern')} undecided" * bool(undecided)),
                    Cell(f"{published.findings:,}"),
                    Cell(f"{withheld.supported:,}", tone="bad" * bool(withheld.supported)),
                    Cell(f"{withheld.unsupported:,}"),
                    Cell(f"{published.unsupported:,}", tone="bad" * bool(published.unsupported)),
                ]
            )
    headings = (
        "Arm",
        "Candidates",
        "Withheld",
        "Published",
        "Valid but withheld",
        "Rightly withheld",
        "Unsupported but passed",
    )
    if rows:
        caption = "The first three count findings. The rest count concerns, once per run."
        yield Table("From candidate to published", headings, rows, caption, detail=True)


def _repetitions(report: Report) -> Iterator[Table]:
    columns = {name: _FIGURES[name][1] for name in ("precision", "recall", "unsupported_per_case")}

    def spread(values: list[float | None], unit: units.Unit) -> Cell:
        known = [value for value in values if value is not None]
        if not known:
            return figure(None, unit)
        each = [figure(value, unit).text for value in values]
        return Cell(units.span(min(known), max(known), unit), units.listed(each, 5))

    rows = [
        [
            Cell(arm, counted(len(repeats), "repetition")),
            *(spread([getattr(each, name) for each in repeats], unit) for name, unit in columns.items()),
            spread([each.median_seconds for each in repeats], units.seconds),
        ]
        for arm in arm_order(report)
        if len(repeats := report.arms[arm].repetitions) > 1
    ]
    if rows:
        caption = "Each figure as if only one repetition had been run: the range, and then each in turn."
        yield Table("Spread across repetitions", ("Arm", *_HEADINGS[:3], "Median time"), rows, caption, detail=True)
