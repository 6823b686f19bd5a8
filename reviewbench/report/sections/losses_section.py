"""What would we lose?"""

from collections.abc import Iterator

from reviewbench.analysis.figures.coverage import ConcernRow, Coverage, Defect, Overlap, ReferenceRow
from reviewbench.analysis.study_report import Report
from reviewbench.domain.protocol.adoption_rule import SERIOUS
from reviewbench.domain.vocabulary import Category, Origin
from reviewbench.report.sections.blocks import UNKNOWN, Block, Cell, Note, Section, Table, challengers, in_words
from reviewbench.support.writing.phrases import counted, excerpt
from reviewbench.support.writing.units import named

NOT_YET_KNOWN = "Not yet known"
LISTED = 10
FEW_CHALLENGERS = 3


def losses_section(report: Report) -> Section:
    blocks: list[Block] = []
    if report.comparisons:
        lists = list(_lost_defects(report))
        if waiting := len(report.coverage.unsettled):
            lists.insert(
                0, Note(f"On {counted(waiting, 'case')} still to match, what is lost is not yet known.", "warn")
            )
        blocks = (
            [_overlaps(report), *lists] if len(report.comparisons) > FEW_CHALLENGERS else [*lists, _overlaps(report)]
        )
    else:
        blocks.append(Note("Losses are counted against a baseline, and this report has none to compare an arm with."))
    references = report.coverage.references
    for title, caption, rows in (
        ("References that every arm missed", "", report.coverage.missed_by_all()),
        (
            "References matched by a claim that raters found unsupported",
            "They count for recall, and not for the decision. Check the match, the reference and the rating.",
            [row for row in references if row.unsupported_matches],
        ),
    ):
        if rows:
            cells = [[describe(row), labels(row)] for row in rows[:LISTED]]
            blocks.append(
                Table(f"{title}: {len(rows):,}", ("Reference", "Kind"), cells, caption + _rest(rows), prose=True)
            )
    return Section("losses", "What would we lose?", blocks)


def quoted(defect: Defect) -> str:
    """In its own words. The sanitized report has none, and only a pseudonym."""
    return f"“{excerpt(defect.text, 300)}”" if defect.text else defect.name


def describe(defect: Defect) -> Cell:
    where = [named("reference", defect.name)] if isinstance(defect, ReferenceRow) and defect.text else []
    where.append(named("case", defect.case))
    if defect.path:
        where.append(f"{defect.path}:{defect.line}" if defect.line else defect.path)
    return Cell(defect.text or defect.name, " · ".join(where))


def labels(defect: Defect) -> Cell:
    preexisting = isinstance(defect, ConcernRow) and defect.origin == Origin.PREEXISTING
    words = ", ".join(filter(None, (defect.category, defect.severity, "pre-existing" * preexisting)))
    return Cell("Serious", words, "bad") if defect.serious else Cell(words or "unlabelled")


def k_of_n(coverage: Coverage, defect: Defect, arm: str) -> str:
    runs = coverage.runs[defect.case].get(arm)
    if runs and not coverage.is_known(defect, arm):
        return NOT_YET_KNOWN
    return f"{defect.caught.get(arm, 0)} of {runs}" if runs else UNKNOWN


def _rest(rows: list[Defect] | list[ReferenceRow], shown: int = LISTED) -> str:
    return f" These are the gravest {shown:,}. The coverage matrix has them all." if len(rows) > shown else ""


def _lost_defects(report: Report) -> Iterator[Block]:
    coverage, baseline = report.coverage, report.baseline or ""
    for arm in challengers(report):
        lost = coverage.losses(arm, baseline)
        if not lost:
            yield Note(f"Of what has been matched or found supported, {arm} misses nothing that {baseline} catches.")
            continue
        serious = sum(each.serious for each in lost)
        shown = max(serious, LISTED)
        rows = [
            [describe(each), labels(each), *(Cell(f"{k_of_n(coverage, each, who)} runs") for who in (baseline, arm))]
            for each in lost[:shown]
        ]
        title = f"{arm} never catches {counted(len(lost), 'defect')} that {baseline} does ({serious or 'none'} serious)"
        yield Table(
            title,
            ("Defect", "Kind", baseline, arm),
            rows,
            _rest(lost, shown),
            len(report.comparisons) > FEW_CHALLENGERS,
            prose=True,
        )


def _lost_and_gained(overlap: Overlap | None, *, grave: bool = False) -> Cell:
    if overlap is None:
        return Cell(UNKNOWN)
    tone = "bad" if grave and overlap.lost else ""
    return Cell(f"{overlap.lost:,} lost", f"{overlap.gained:,} gained, {overlap.shared:,} shared", tone)


def _overlaps(report: Report) -> Table:
    present = next(iter(report.comparisons.values())).by_class
    classes = [name for name in (SERIOUS, Category.COSMETIC, Origin.PREEXISTING) if name in present]
    rows = []
    for arm in challengers(report):
        comparison = report.comparisons[arm]
        references = _lost_and_gained(comparison.references if report.size.references else None)
        parts = [_lost_and_gained(comparison.by_class[name], grave=name == SERIOUS) for name in classes]
        rows.append([Cell(arm), references, _lost_and_gained(comparison), *parts])
    headings = ["Arm", "References", "Supported concerns", *(f"Of them, {in_words(name)}" for name in classes)]
    caption = "On the cases that both ran. Lost: the baseline caught it in some run, and this arm in none."
    return Table(f"Against {report.baseline}", headings, rows, caption)
