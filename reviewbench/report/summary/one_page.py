"""Puts the summary together, within what one sheet and one minute allow."""

from collections.abc import Iterator
from datetime import date
from functools import cache, partial
from itertools import product
from statistics import fmean

from reviewbench.analysis.decision.deciding import Outcome
from reviewbench.analysis.figures.coverage import Defect
from reviewbench.analysis.figures.estimates import Estimate
from reviewbench.analysis.leaderboard import Entry, RankedBy
from reviewbench.analysis.study_report import Report
from reviewbench.domain.vocabulary import Split
from reviewbench.report.quality_chart import Reviewed, quality_chart
from reviewbench.report.sections.blocks import UNKNOWN, Block, Cell, Charts, Note, Points, Section, Table, places
from reviewbench.report.summary.answer import PlainAnswer, plain_answer
from reviewbench.report.summary.plain_caveats import plain_caveats
from reviewbench.support.writing import units
from reviewbench.support.writing.phrases import counted, excerpt

MOST_WORDS = 300
_CAVEATS = 3
_ROOM = [(30, 12), (20, 12), (20, 8), (14, 8), (14, 5), (10, 5), (10, 3)]
"""The most words for a lost bug and the most rows of reviewers, from roomy to tight."""
_FEWER_DRAWN = (8, 3)
_STATUS = {Outcome.ADOPT: Cell("", "adopt", "good"), Outcome.REJECT: Cell("", "rejected")}


def summary_section(report: Report, study: str, day: date | None = None) -> Section:
    day = day or date.today()
    title = f"{excerpt(study)}: which code reviewer to trust"
    dated = f"{day.day} {day:%B %Y} · {counted(len(report.arms), 'reviewer')} on {counted(report.size.cases, 'change')}"
    if not report.arms:
        return Section(
            "summary", title, [Note("There is nothing to report yet.", headline=True), Note(report.next_step or "")]
        )

    answer = plain_answer(report)
    lost = _serious_losses(report, answer.candidates)
    opening: list[Block] = [
        Note(dated, "dim"),
        *_warnings(report),
        answer.headline,
        *(Note(each, "text") for each in answer.reasons),
    ]
    closing: list[Block] = [Note(f"Next: {answer.next_step}", "next")]
    if caveats := plain_caveats(report, answer.candidates)[:_CAVEATS]:
        closing.insert(0, Points("Bear in mind", caveats))

    # Every lost bug is quoted if that can be done. Failing that, the tightest layout quotes as many as fit.
    # Only when names are too many or too long for that does the chart leave reviewers out.
    layouts = [(*room, len(lost)) for room in _ROOM] + [(*_ROOM[3], n) for n in range(min(len(lost), 12), 0, -1)]
    layouts.append((*_ROOM[-1], min(len(lost), 1)))
    chart = cache(partial(_chart, report, answer))
    for drawn, (words, rows, quoted) in product((len(report.arms), *_FEWER_DRAWN), layouts):
        middle = [*_lost(report, answer, lost, words, quoted), *chart(drawn), _reviewers(report, answer, rows)]
        section = Section("summary", title, [*opening, *middle, *closing])
        if count_words(section) <= MOST_WORDS:
            break
    return section


def count_words(section: Section) -> int:
    def texts(block: Block) -> Iterator[str]:
        if isinstance(block, Note):
            yield block.text
        elif isinstance(block, Points):
            yield from (block.title, *block.sentences)
        elif isinstance(block, Table):
            yield from (block.caption, *block.headings, *(f"{c.text} {c.note}" for row in block.cells() for c in row))
        elif isinstance(block, Charts):
            yield block.caption
            for chart in block.charts:
                yield from (chart.x.title, chart.y.title, *(label.text for label in chart.labels))
                yield from (text for _, text in (*chart.x.ticks, *chart.y.ticks))

    return len(" ".join([section.title, *(text for block in section.blocks for text in texts(block))]).split())


def _warnings(report: Report) -> Iterator[Note]:
    """These change what the headline means, so they stand beside it."""
    if report.size.simulated_ratings:
        some = "All" if report.size.simulated_ratings == report.size.ratings else "Some"
        yield Note(f"{some} of the ratings here are simulated: no person made them.", "warn")
    if report.rule and any(caveat.code == "baseline_not_in_protocol" for caveat in report.validity):
        yield Note(f"This compares with {report.baseline}, which is not what the study planned.", "warn")


def _serious_losses(report: Report, candidates: list[str]) -> list[tuple[Defect, list[str]]]:
    """Each with the reviewers that never caught it."""
    lost: dict[str, tuple[Defect, list[str]]] = {}
    for arm in candidates:
        for defect in report.coverage.losses(arm, report.baseline or "", serious_only=True):
            lost.setdefault(defect.key(), (defect, []))[1].append(arm)
    return list(lost.values())


def _lost(
    report: Report, answer: PlainAnswer, lost: list[tuple[Defect, list[str]]], words: int, quoted: int
) -> Iterator[Points]:
    def quote(defect: Defect, arms: list[str]) -> str:
        said = (defect.text or defect.name).split()
        cut = " ".join(said[:words]).rstrip(",.;:") + "…" if len(said) > words else " ".join(said)
        closed = cut + "`" if cut.count("`") % 2 else cut
        return f"{closed} (missed by {', '.join(arms)})" if len(answer.candidates) > 1 else closed

    if lost:
        more = [f"And {len(lost) - quoted:,} more, listed in the full report."] if quoted < len(lost) else []
        who = ""
        if len(answer.candidates) == 1:
            who, baseline = f" and {answer.candidates[0]} never did", report.baseline or ""
            if gained := len(report.coverage.losses(baseline, answer.candidates[0], serious_only=True)):
                who += f" ({gained:,} went the other way)"
        title = f"Serious bugs that {report.baseline} caught{who}"
        yield Points(title, [*(quote(*each) for each in lost[:quoted]), *more])


def _rightness(report: Report) -> tuple[dict[str, Estimate], bool]:
    """How often each reviewer is right, and whether that is only a floor because nobody has rated."""
    is_floor = all(figures.precision.value is None for figures in report.arms.values())
    return {arm: each.matched_share if is_floor else each.precision for arm, each in report.arms.items()}, is_floor


def _found(report: Report) -> tuple[str, units.Unit]:
    if report.ranked_by is RankedBy.RECALL:
        return "Known bugs caught", units.percent
    return "Bugs per review", lambda value: f"{value:.1f}"


def _foremost(report: Report, answer: PlainAnswer, most: int) -> list[Entry]:
    """The reviewers that the answer is about, and as many of the leaders as there is room for."""
    wanted = {report.baseline, *answer.candidates} - {None}
    others = [entry.arm for entry in report.leaderboard if entry.arm not in wanted][: max(most - len(wanted), 0)]
    return [entry for entry in report.leaderboard if entry.arm in wanted or entry.arm in others]


def _chart(report: Report, answer: PlainAnswer, most: int) -> list[Block]:
    (right, is_floor), (heading, unit) = _rightness(report), _found(report)
    arms = [entry.arm for entry in _foremost(report, answer, most)]
    marks = [
        Reviewed(arm, found, right[arm], is_baseline=arm == report.baseline)
        for arm in arms
        if (found := report.ranked_by.of(report.arms[arm])).low is not None and right[arm].low is not None
    ]
    if not marks:
        return []
    rightness = "How often it is right, at least" if is_floor else "How often it is right"
    caption = "Up and to the right is better. Lines show how far each could be off."
    if undrawn := sorted(set(arms) - {mark.name for mark in marks}):
        caption += f" Too little is known to draw {units.listed(undrawn, 3)}."
    return [Charts("", caption, [quality_chart(marks, heading, unit, rightness)])]


def _reviewers(report: Report, answer: PlainAnswer, most: int) -> Table:
    (right, is_floor), (heading, unit) = _rightness(report), _found(report)
    wanted, entries = {report.baseline, *answer.candidates}, _foremost(report, answer, most)
    rows = []
    for entry in entries:
        figures, decision = report.arms[entry.arm], report.decision.get(entry.arm)
        status = _STATUS.get(decision.outcome, Cell("")) if decision and decision.outcome else Cell("")
        name = Cell(entry.arm, "current") if entry.arm == report.baseline else status._replace(text=entry.arm)
        values = [
            (report.ranked_by.of(figures).value, unit),
            (right[entry.arm].value, units.percent),
            (_score(report, entry.arm), units.number),
            (figures.median_seconds, units.duration),
            (figures.cost.monthly_usd, units.dollars),
        ]
        rows.append([name, places(entry, report), *(Cell(UNKNOWN if v is None else write(v)) for v, write in values)])

    notes = []
    if any(entry.place and entry.best_place != entry.worst_place for entry in entries):
        notes.append("Overlapping places are too close to call.")
    if report.ranked_by is RankedBy.RECALL:
        notes.append(f"The study has {counted(report.size.references, 'known bug')}.")
    if silent := [entry.arm for entry in entries if not report.arms[entry.arm].published.findings]:
        notes.append(f"{units.listed(silent, 2)} reported nothing.")
    if any(figures.cost.monthly_usd is not None for figures in report.arms.values()):
        notes.append(f"Cost is for {report.monthly_reviews:,} reviews a month.")
    if is_floor and any(each.value is not None for each in right.values()):
        notes.append("Nobody has checked findings yet, so only known bugs count as right.")
    if report.rule and any(wanted.intersection(row.falsely_caught) for row in report.coverage.references):
        notes.append("Some known bugs count as caught by claims judged wrong. The answer gives no credit for those.")
    if report.rule and report.rule.cases == Split.HOLDOUT:
        notes.append("The answer rests on the changes held back for testing; this table covers all.")
    if len(rows) < len(report.arms):
        notes.append(f"The full report has {len(report.arms) - len(rows)} more.")
    rightness = "How often right, at least" if is_floor else "How often right"
    scored = f"Mean score, of {report.rubric.scale}" if report.rubric else ""
    headings = ("Reviewer", "Place", heading, rightness, scored, "Review time", "Monthly cost")
    return Table("", headings, rows, " ".join(notes))


def _score(report: Report, arm: str) -> float | None:
    """Over the rubric's criteria, where scores are all that people give."""
    if report.claims_are_rated or report.rubric is None:
        return None
    means = [each.mean.value for each in report.rubric.arms[arm].criteria.values() if each.mean.value is not None]
    return fmean(means) if means else None
