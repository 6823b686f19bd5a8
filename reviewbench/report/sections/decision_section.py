"""What should we do?"""

from collections.abc import Iterator

from reviewbench.analysis.decision.clauses import Clause, ClauseKind, Result
from reviewbench.analysis.decision.deciding import Decision, Outcome
from reviewbench.analysis.study_report import AppliedRule, Report
from reviewbench.report.sections.blocks import (
    FEW_SERIOUS,
    UNKNOWN,
    ArmCard,
    Block,
    Cell,
    Note,
    Section,
    Table,
    arm_cell,
    arm_order,
    challengers,
    estimate,
    figure,
    places,
    weighting_note,
)
from reviewbench.report.sections.losses_section import k_of_n, quoted
from reviewbench.support.writing import units
from reviewbench.support.writing.phrases import counted, joined

_TONES = {Result.MET: "good", Result.OPEN: "warn", Result.MISSED: "bad"}
_BADGES = {
    Outcome.ADOPT: Cell("Adopt", tone="good"),
    Outcome.INCONCLUSIVE: Cell("Inconclusive", tone="warn"),
    Outcome.REJECT: Cell("Reject", tone="bad"),
}
_KINDS = {
    ClauseKind.EVIDENCE: "Evidence",
    ClauseKind.REQUIREMENT: "Hard requirement",
    ClauseKind.MARGIN: "Same quality",
    ClauseKind.PRICE: "Price",
    ClauseKind.BENEFIT: "A gain",
}
_LOSSES_QUOTED = 3
_MEANINGS = {
    "Place": "the range that the evidence allows, for all arms at once",
    "Precision": "of the claims judged true or false, the share that are true",
    "Recall": "the share of known defects that a run catches",
    "Matched share": "the share of claims that describe a known defect, which is a floor on precision",
    "Yield": "true claims in a review, without minor ones",
    "Serious caught": "the serious defects, known beforehand or found by any arm, that it caught in some run",
}


def decision_section(report: Report) -> Section:
    blocks: list[Block] = [*_notes(report), *_cards(report), _at_a_glance(report)]
    if report.rule and report.rule.settings.rank_by != "recall" and len(report.arms) > 2:
        blocks.append(_ranking(report, report.rule))
    return Section("decision", "Why?", blocks)


def _notes(report: Report) -> Iterator[Note]:
    rule = report.rule
    if rule and rule.after_reveal:
        yield Note("The rule or its baseline was written or changed after a reveal.", "warn")
    if rule and rule.cases != "all":
        used = " The holdout is used." if any(caveat.code == "holdout_used" for caveat in report.validity) else ""
        yield Note(f"The decision rests on the {rule.cases} cases alone. The other figures cover all cases.{used}")
    if rule and rule.looks:
        yield Note(rule.looks)
    if reused := report.size.reused_concerns:
        yield Note(f"Ratings of {counted(reused, 'concern')} were reused from an earlier study.")
    if report.next_step:
        yield Note(report.next_step)
    if report.baseline is None and len(report.arms) > 1:
        yield Note("To compare arms, name a `baseline` in study.toml, or choose one for this report.")
    elif rule is None:
        yield Note("For a decision, add an `[adoption]` section to study.toml.")


def _cards(report: Report) -> Iterator[ArmCard]:
    if report.rule is None:
        yield from (ArmCard(arm, None, _description(report, arm)) for arm in challengers(report))
        return
    decided = [(arm, report.decision[arm]) for arm in arm_order(report) if arm in report.decision]
    for outcome in Outcome:
        for arm, decision in decided:
            if decision.outcome == outcome:
                yield ArmCard(arm, _BADGES[outcome], _reasons(report, arm, decision), _clauses(decision))


def _reasons(report: Report, arm: str, decision: Decision) -> list[str]:
    first, *others = decision.deciding_clauses()
    losses = list(_serious_losses(report, arm))
    # What would be lost matters more to a lead than a lack of cases.
    sentences = [first.sentence, *losses] if first.kind != ClauseKind.EVIDENCE else [*losses, first.sentence]
    if decision.outcome == Outcome.ADOPT:
        sentences.append("Its quality is within the margins, and its price within the limits.")
    elif decision.outcome == Outcome.REJECT:
        sentences += [clause.sentence for clause in others]
        if first.kind == ClauseKind.PRICE:
            sentences.append("It shows no gain to set against that.")
    else:
        sentences += _settling(report, decision)
        if decision.gains:
            benefit = next(clause for clause in decision.clauses if clause.kind == ClauseKind.BENEFIT)
            sentences.append(f"In its favour: i{benefit.sentence[1:]}")
    if report.baseline:
        few = ", and so few prove little" if decision.serious_defects < FEW_SERIOUS else ""
        sentences.append(f"The rule was tested on {counted(decision.serious_defects, 'serious defect')}{few}.")
    if decision.unrecorded:
        sentences.append(f"Neither arm records its {joined(decision.unrecorded, 'or')}, so the rule leaves that out.")
    figures = report.arms[arm]
    if figures.minor_supported:
        total = counted(figures.published.supported, "supported concern")
        sentences.append(f"Minor: {figures.minor_supported:,} of its {total}.")
    if decision.hinges_on:
        changes = [f"{name} ({outcome})" for name, outcome in decision.hinges_on.items()]
        sentences.append(f"One case alone changes this outcome. Leave out any of: {units.listed(changes, 3)}.")
    return sentences


def _serious_losses(report: Report, arm: str) -> Iterator[str]:
    baseline = report.baseline or ""
    lost = report.coverage.losses(arm, baseline, serious_only=True)
    for each in lost[:_LOSSES_QUOTED]:
        theirs, ours = (k_of_n(report.coverage, each, who) for who in (baseline, arm))
        runs = f"the baseline caught it in {theirs} runs, and this arm in {ours}"
        if arm in each.caught:
            runs = "this arm's match was found unsupported"
        yield f"It loses a serious defect on {units.named('case', each.case)}: {quoted(each)} ({runs})."
    if len(lost) > _LOSSES_QUOTED:
        yield f"It loses {len(lost) - _LOSSES_QUOTED:,} more. “What would we lose?” lists them all."


def _settling(report: Report, decision: Decision) -> list[str]:
    """What would settle an inconclusive decision: first whatever more cases alone would not."""
    if decision.families_needed:
        cases = f"{report.rule.cases} cases" if report.rule and report.rule.cases != "all" else "cases"
        return [f"What would settle it: about {decision.families_needed:,} unrelated {cases} like these, in all."]
    clauses = decision.deciding_clauses()
    lacking = [clause for clause in clauses if clause.kind == ClauseKind.EVIDENCE]
    too_dear = [clause for clause in clauses if clause.kind == ClauseKind.PRICE and clause.result == Result.MISSED]
    blocking = lacking or too_dear or [clause for clause in clauses if clause.settle and not clause.families_needed][:1]
    return [f"{each.settle}" if each is clauses[0] else f"{each.sentence} {each.settle}" for each in blocking]


def _clauses(decision: Decision) -> Table:
    def row(clause: Clause) -> list[Cell]:
        result = Cell(clause.result.capitalize(), _KINDS[clause.kind], _TONES[clause.result])
        return [result, Cell(clause.sentence, clause.settle or "")]

    met = sum(clause.result == Result.MET for clause in decision.clauses)
    caption = (
        "“Could be” is the range that the evidence allows, however the undecided concerns fall. A clause is met if all "
        f"of that range meets it, with {100 * (decision.confidence or 0):.4g}% confidence, and missed if none does. "
        "In time and cost, a failed run counts as no less than the other arm's run."
    )
    title = f"Every clause of the rule: {met} of {len(decision.clauses)} met"
    return Table(
        title, ("Result", "Clause"), [row(each) for each in decision.clauses], caption, detail=True, prose=True
    )


def _description(report: Report, arm: str) -> list[str]:
    comparison, baseline = report.comparisons[arm], report.baseline
    sentences = list(_serious_losses(report, arm))
    overlap = f"shares {comparison.shared:,} with {baseline}, loses {comparison.lost:,} and gains {comparison.gained:,}"
    has_any = comparison.shared or comparison.lost or comparison.gained
    sentences.append(
        f"Of supported concerns, it {overlap}." if has_any else "There is no supported concern to compare."
    )
    ratio, paired = comparison.seconds.ratio_of_medians, comparison.seconds.median_paired_change
    if ratio is not None and paired is not None:
        sentences.append(
            f"Review time: {units.ratio_as_change(ratio)} by ratio of medians, "
            f"{units.change(paired)} by median paired change."
        )
    return sentences


def _at_a_glance(report: Report) -> Table:
    serious, is_rated = report.coverage.serious(), report.size.ratings > 0
    out = {rank.arm for rank in report.rule.ranking if rank.place is None} if report.rule else set()
    rows = []
    for entry in report.leaderboard:
        arm, figures, counts = entry.arm, report.arms[entry.arm], report.arms[entry.arm].published
        known = [row for row in serious if row.is_comparable() and report.coverage.is_known(row, arm)]
        undecided = [
            f"{n:,} {name}" for name, n in (("unresolved", counts.unresolved), ("pending", counts.pending)) if n
        ]
        falsely = sum(arm in row.falsely_caught for row in report.coverage.references)
        rows.append(
            [
                Cell(arm, "misses a hard requirement") if arm in out else arm_cell(report, arm),
                places(entry, report),
                Cell(f"{counts.findings:,}", ", ".join(undecided)),
                estimate(figures.precision, units.percent),
                _with_note(
                    estimate(figures.recall, units.percent), f"{falsely:,} found unsupported" if falsely else ""
                ),
                Cell(UNKNOWN) if is_rated else estimate(figures.matched_share, units.percent),
                estimate(figures.yield_, units.number),
                Cell(f"{sum(row.is_caught_by(arm) for row in known):,} of {len(known):,}" if known else UNKNOWN),
                figure(
                    figures.median_seconds,
                    units.seconds,
                    f"{figures.runs.failed:,} failed" if figures.runs.failed else "",
                ),
                figure(figures.cost.per_case.value, units.dollars, hint=figures.cost.per_case.reason),
            ]
        )
    headings = ("Arm", "Place", "Findings", "Precision", "Recall", "Matched share", "Yield", "Serious caught")
    table = Table("The arms at a glance", (*headings, "Median time", "Cost per case"), rows)
    meanings = [f"{heading}: {_MEANINGS[heading]}." for heading in table.headings if heading in _MEANINGS]
    table.caption = " ".join([f"Arms are placed by {report.ranked_by}.", *meanings, weighting_note(report)]).strip()
    return table


def _with_note(cell: Cell, note: str) -> Cell:
    return cell._replace(note="; ".join(filter(None, (cell.note, note))))


def _ranking(report: Report, rule: AppliedRule) -> Table:
    heading, unit = {
        "precision": ("Precision", units.percent),
        "seconds": ("Median time", units.seconds),
        "cost": ("Cost per case", units.dollars),
    }[rule.settings.rank_by]
    rows = [
        [
            arm_cell(report, rank.arm),
            Cell(str(rank.place or "out")),
            Cell(rank.requirements.capitalize(), tone=_TONES[rank.requirements]),
            figure(rank.value, unit),
        ]
        for rank in rule.ranking
    ]
    caption = "On the cases that decide, by the rule's rank_by. An arm that misses a hard requirement is out."
    return Table("Ranking", ("Arm", "Place", "Hard requirements", heading), rows, caption)
