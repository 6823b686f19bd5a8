"""What should we do?"""

from collections.abc import Iterator

from reviewbench.analysis.by_arm import has_recall
from reviewbench.analysis.decision.clauses import Clause, ClauseKind, Result
from reviewbench.analysis.decision.deciding import Decision, Outcome
from reviewbench.analysis.figures.coverage import ReferenceRow
from reviewbench.analysis.study_report import AppliedRule, Report
from reviewbench.report.sections.blocks import (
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
)
from reviewbench.report.sections.losses_section import name_of
from reviewbench.support import units
from reviewbench.support.phrases import counted, excerpt, joined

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
MANY_ARMS = 4
_FEW_SERIOUS = 10
_LOSSES_QUOTED = 3


def decision_section(report: Report) -> Section:
    if not report.arms:
        return Section("decision", "Nothing to report yet", [Note(report.next_step or "")])
    cards, glance = list(_cards(report)), _at_a_glance(report)
    leading = len(cards) if len(report.arms) <= MANY_ARMS else 1 if report.rule else 0
    body: list[Block] = [*cards[:leading], glance, *cards[leading:]]
    if report.rule and len(report.arms) > 2:
        body.append(_ranking(report, report.rule))
    if report.validity:
        body.append(
            Note(f"Before you rely on this, read what weakens the study: {counted(len(report.validity), 'point')}.")
        )
    return Section("decision", "What should we do?", [_headline(report), *_notes(report), *body])


def _headline(report: Report) -> Note:
    by_outcome = {
        outcome: [
            arm for arm in arm_order(report) if arm in report.decision and report.decision[arm].outcome == outcome
        ]
        for outcome in Outcome
    }
    adopted, undecided, rejected = by_outcome.values()
    if report.rule is None:
        return Note("This study has no adoption rule, so the report describes and does not decide.", headline=True)
    if adopted:
        others = f" It ranks first of the {len(adopted)} arms that meet the rule." if adopted[1:] else ""
        return Note(f"Adopt {adopted[0]} in place of {report.baseline}.{others}", "good", headline=True)
    if report.baseline is None or not report.decision:
        return Note("No decision yet: it takes a baseline and an arm to compare with it.", "warn", headline=True)
    if trade_offs := [arm for arm in undecided if report.decision[arm].trade_off]:
        gains = joined(report.decision[trade_offs[0]].gains)
        choice = f"{trade_offs[0]} is {gains}, at a price beyond the rule. That trade-off is yours to make."
        return Note(f"Keep {report.baseline} for now. {choice}", "warn", headline=True)
    if undecided:
        who = undecided[0] if len(report.decision) == 1 else "any other arm"
        return Note(
            f"Keep {report.baseline} for now. The evidence is not enough to adopt {who}.", "warn", headline=True
        )
    who = rejected[0] if len(rejected) == 1 else "every other arm"
    return Note(f"Keep {report.baseline}. The rule rejects {who}.", "bad", headline=True)


def _notes(report: Report) -> Iterator[Note]:
    rule = report.rule
    yield from (Note(each.sentence, "warn") for each in report.validity if each.code == "baseline_not_in_protocol")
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
    losses = list(_serious_losses(decision))
    # What would be lost matters more to a lead than a lack of cases.
    sentences = [first.sentence, *losses] if first.kind != ClauseKind.EVIDENCE else [*losses, first.sentence]
    if decision.outcome == Outcome.ADOPT:
        sentences.append("Its quality is within the margins, and its price within the limits.")
    elif decision.outcome == Outcome.REJECT:
        sentences += [clause.sentence for clause in others]
        if first.kind == ClauseKind.PRICE:
            sentences.append("It shows no gain to set against that.")
    else:
        sentences += _settling(decision)
        if decision.gains:
            benefit = next(clause for clause in decision.clauses if clause.kind == ClauseKind.BENEFIT)
            sentences.append(f"In its favour: i{benefit.sentence[1:]}")
    if report.baseline:
        few = ", and so few prove little" if decision.serious_defects < _FEW_SERIOUS else ""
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


def _serious_losses(decision: Decision) -> Iterator[str]:
    lost = decision.lost_serious
    for each in lost[:_LOSSES_QUOTED]:
        words = f"“{excerpt(each.text, 200)}”" if each.text else each.name
        runs = f"{each.baseline_caught} of {counted(each.baseline_runs, 'run')}, and this arm in 0 of {each.runs}"
        where = units.named("case", each.case)
        yield f"It loses a serious defect on {where}: {words} (the baseline caught it in {runs})."
    if len(lost) > _LOSSES_QUOTED:
        yield f"It loses {len(lost) - _LOSSES_QUOTED:,} more. “What would we lose?” lists them all."


def _settling(decision: Decision) -> list[str]:
    """What would settle an inconclusive decision: first whatever more cases alone would not."""
    if decision.families_needed:
        return [f"What would settle it: about {decision.families_needed:,} unrelated cases like these, in all."]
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
        f"of that range meets it, with {100 * (decision.confidence or 0):.4g}% confidence, and missed if none does."
    )
    title = f"Every clause of the rule: {met} of {len(decision.clauses)} met"
    return Table(
        title, ("Result", "Clause"), [row(each) for each in decision.clauses], caption, detail=True, prose=True
    )


def _description(report: Report, arm: str) -> list[str]:
    comparison, baseline = report.comparisons[arm], report.baseline or ""
    losses = [each for each in report.coverage.losses(arm, baseline) if each.serious or isinstance(each, ReferenceRow)]
    sentences = []
    if losses:
        names = [f"{'serious ' * each.serious}{name_of(each)} on {units.named('case', each.case)}" for each in losses]
        sentences.append(f"It never catches {units.listed(names, 2)}, which {baseline} does.")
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
    serious = [row for row in report.coverage.references if row.serious and row.checked]
    rows = []
    for arm in arm_order(report):
        figures, decision = report.arms[arm], report.decision.get(arm)
        counts, badge = figures.published, _BADGES.get(decision.outcome) if decision and decision.outcome else None
        undecided = [
            f"{n:,} {name}" for name, n in (("unresolved", counts.unresolved), ("pending", counts.pending)) if n
        ]
        caught = (
            [f"{sum(row.is_caught_by(arm) for row in serious)} of {len(serious)} serious caught"] if serious else []
        )
        if falsely := sum(arm in row.falsely_caught for row in report.coverage.references):
            caught.append(f"counts {falsely:,} by claims found unsupported")
        minor = f"{figures.minor_supported:,} minor" if figures.minor_supported else ""
        rows.append(
            [
                Cell(arm, badge.text, badge.tone) if badge else arm_cell(report, arm),
                Cell(f"{counts.findings:,}"),
                Cell(f"{counts.supported:,}", minor),
                estimate(figures.precision, units.percent, (0, 1))._replace(note=", ".join(undecided)),
                estimate(figures.recall, units.percent, (0, 1))._replace(note="; ".join(caught)),
                estimate(figures.unsupported_per_case, units.number)._replace(note=""),
                figure(
                    figures.median_seconds, units.seconds, f"{figures.runs.failed:,} failed" * bool(figures.runs.failed)
                ),
                figure(figures.cost.per_case.value, units.dollars, hint=figures.cost.per_case.reason),
            ]
        )
    headings = (
        "Arm",
        "Findings",
        "Supported",
        "Precision",
        "Recall",
        "Unsupported per case",
        "Median time",
        "Cost per case",
    )
    caption = (
        "Supported: claims that raters found true, once per run. Precision: of the claims judged true or false, the "
        "share that are true. Recall: the share of known defects that a run catches."
    )
    return Table("The arms at a glance", headings, rows, caption)


def _ranking(report: Report, rule: AppliedRule) -> Table:
    found = ("Recall", units.percent) if has_recall(report.arms) else ("Worthwhile per case", units.number)
    heading, unit = {
        "recall": found,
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
    caption = "An arm that misses a hard requirement is out. Those that meet them all come before those that still may."
    return Table("Ranking", ("Arm", "Place", "Hard requirements", heading), rows, caption)
