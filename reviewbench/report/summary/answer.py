"""The summary's answer, its reasons and the next step, in everyday words."""

from dataclasses import dataclass

from reviewbench.analysis.decision.clauses import Clause, ClauseKind, Result
from reviewbench.analysis.decision.deciding import Decision, Outcome
from reviewbench.analysis.decision.gains import Gain
from reviewbench.analysis.leaderboard import RankedBy
from reviewbench.analysis.study_report import Report
from reviewbench.report.sections.blocks import Note
from reviewbench.support import units
from reviewbench.support.phrases import counted, joined

_GAINS = {
    Gain.MORE_PRECISE: "is right more often",
    Gain.MORE_THOROUGH: "finds more bugs",
    Gain.FASTER: "is faster",
    Gain.CHEAPER: "is cheaper",
    Gain.QUIETER: "makes fewer trivial remarks",
}
_CLAUSES = {
    "serious_margin": ("misses too many serious bugs", "catches enough of the serious bugs"),
    "serious_margin.tuning": ("misses too many serious bugs", "catches enough of the serious bugs"),
    "max_lost_serious": ("loses more serious bugs than you allow", "loses no more serious bugs than you allow"),
    "yield_margin": ("finds too few bugs", "finds enough bugs"),
    "recall_margin": ("catches too few known bugs", "catches enough known bugs"),
    "min_recall": ("catches too few known bugs", "catches enough known bugs"),
    "precision_margin": ("is wrong too often", "is right often enough"),
    "min_precision": ("is wrong too often", "is right often enough"),
    "max_unsupported_per_case": ("makes too many false claims", "makes few enough false claims"),
    "max_rater_seconds_per_case": ("wastes too much reading time", "wastes little enough reading time"),
    "failure_margin": ("fails too often", "runs reliably enough"),
    "max_failure_rate": ("fails too often", "runs reliably enough"),
    "max_time_increase": ("is too slow", "is quick enough"),
    "max_median_seconds": ("is too slow", "is quick enough"),
    "max_p90_seconds": ("is too slow", "is quick enough"),
    "max_cost_increase": ("costs too much", "is cheap enough"),
    "max_cost_per_1000_reviews": ("costs too much", "is cheap enough"),
    "max_minor_increase": ("makes too many trivial remarks", "makes few enough trivial remarks"),
    "benefit": ("is no better", "is better in any way"),
}
"""What a missed clause says of a reviewer, and what an open one has yet to show."""
_EXPLAINED = 3
_NAMED = 2


@dataclass
class PlainAnswer:
    headline: Note
    reasons: list[str]
    """The first is about the reviewer that matters most."""
    next_step: str
    candidates: list[str]
    """The reviewers whose losses a reader should weigh."""


def plain_answer(report: Report) -> PlainAnswer:
    order = [rank.arm for rank in report.rule.ranking] if report.rule else [each.arm for each in report.leaderboard]
    challengers = [arm for arm in order if arm in report.comparisons]
    if report.rule is None or not challengers:
        return _ranking_alone(report, challengers[:_EXPLAINED])
    outcomes = list(Outcome)
    decisions, baseline = report.decision, report.baseline
    challengers.sort(
        key=lambda arm: (outcomes.index(decisions[arm].outcome or Outcome.REJECT), not decisions[arm].trade_off)
    )
    best, decision = challengers[0], decisions[challengers[0]]
    explained = challengers if len(challengers) <= _EXPLAINED else [best]
    reasons = [_reason(report, arm, decisions[arm]) for arm in explained]
    if decision.outcome == Outcome.ADOPT:
        headline = Note(f"Adopt {best} in place of {baseline}.", "good", headline=True)
        return PlainAnswer(headline, reasons, f"Switch to {best}.", [best])
    if decision.outcome == Outcome.REJECT:
        who = f"{best} does not" if len(challengers) == 1 else "No other reviewer can"
        verb = "measure up" if len(challengers) == 1 else "replace it"
        headline = Note(f"Keep {baseline}. {who} {verb}.", "bad", headline=True)
        return PlainAnswer(headline, reasons, "Change nothing.", explained)
    who = best if len(challengers) == 1 else "any other reviewer"
    why = (
        f"Switching to {best} is a trade-off." if decision.trade_off else f"The evidence is not enough to adopt {who}."
    )
    headline = Note(f"Keep {baseline} for now. {why}", "warn", headline=True)
    return PlainAnswer(headline, reasons, _to_settle(report, best, decision), explained)


def _reason(report: Report, arm: str, decision: Decision) -> str:
    gains = joined([_GAINS[gain] for gain in decision.gains]).replace("faster and is", "faster and")
    unmet = [clause for clause in decision.clauses if clause.result != Result.MET]
    if decision.outcome == Outcome.ADOPT:
        return f"{arm} {gains}, and its quality holds up. {_shares_found(report, decision)}".strip()
    if lacking := [clause.name for clause in unmet if clause.kind == ClauseKind.EVIDENCE]:
        if "enough_cases" in lacking:
            return f"{arm} was compared on too few changes to say."
        return f"{arm} and {report.baseline} have not both reviewed every change."
    missed = [each for each in unmet if each.result == Result.MISSED or each.name == "serious_margin.tuning"]
    but = f"{arm} {gains}, but" if gains else arm
    if missed:
        no_gain = ", with nothing gained" if not gains and missed[0].kind == ClauseKind.PRICE else ""
        return f"{but} {_said(missed, 0)}{no_gain}. {_evidence(report, arm, missed[0])}".strip()
    doubt = f"{but} it is not yet clear that it" if gains else f"It is not yet clear that {arm}"
    return f"{doubt} {_said(unmet, 1)}. {_evidence(report, arm, unmet[0])}".strip()


def _said(clauses: list[Clause], way: int) -> str:
    phrases = (
        _CLAUSES.get(each.name) or _CLAUSES[each.name.partition(".")[0].removesuffix("_for")] for each in clauses
    )
    return joined(list(dict.fromkeys(phrase[way] for phrase in phrases))[:_NAMED])


def _shares_found(report: Report, decision: Decision) -> str:
    found = next((clause.value for clause in decision.clauses if clause.name == "yield_margin"), None)
    return "" if found is None else _as_many(found, "bugs", report)


def _as_many(share: float, what: str, report: Report) -> str:
    if round(share * 100) > 100:
        return f"It finds {units.percent(share - 1)} more {what} than {report.baseline}."
    return f"It finds {units.percent(share)} as many {what} as {report.baseline}.".replace(" 100% ", " ")


def _evidence(report: Report, arm: str, clause: Clause) -> str:
    """The one figure behind a reason, where the summary's table does not show it."""
    if clause.name in ("yield_margin", "serious_margin") and clause.value is not None:
        what = "bugs" if clause.name == "yield_margin" else "serious bugs"
        return _as_many(clause.value, what, report)
    counts = {
        "precision_margin": ("unsupported_per_case", "false claims"),
        "max_minor_increase": ("minor_per_case", "trivial remarks"),
    }
    if clause.name in counts and report.baseline:
        figure, what = counts[clause.name]
        ours, theirs = (getattr(report.arms[each], figure).value for each in (arm, report.baseline))
        if ours is not None and theirs is not None:
            return f"It makes {ours:.1f} {what} a review, against {theirs:.1f}."
    return ""


def _to_settle(report: Report, arm: str, decision: Decision) -> str:
    unmet = [clause for clause in decision.clauses if clause.result != Result.MET]
    if decision.trade_off:
        key = next(clause.name for clause in unmet if clause.result == Result.MISSED)
        return f"Decide whether the gain is worth that. To accept it, raise `{key}` in study.toml."
    if any(clause.name == "no_missing_runs" for clause in unmet):
        return "Run the missing reviews."
    if report.next_step:
        return "Finish checking the findings, then read this again."
    if any(clause.name == "serious_margin.tuning" for clause in unmet):
        return f"Mend {arm}, and try it on new changes."
    if decision.families_needed:
        return f"To settle it, extend the study to about {decision.families_needed:,} unrelated changes."
    if unrecorded := [each.name for each in unmet if each.kind == ClauseKind.PRICE and each.value is None]:
        return f"Record each review's time and cost, or waive `{unrecorded[0]}` in study.toml."
    if [clause.name for clause in unmet] == ["benefit"]:
        return "Change nothing: there is no reason to switch."
    return "Change nothing, or add more changes to settle it."


def _ranking_alone(report: Report, challengers: list[str]) -> PlainAnswer:
    board, finds = report.leaderboard, "catches the most known bugs"
    if report.ranked_by is RankedBy.YIELD:
        finds = "finds the most bugs"
    step = "To decide on a switch, name today's reviewer as `baseline` in study.toml, and add `[adoption]`."
    if report.baseline:
        step = "To decide on a switch, add `[adoption]` to study.toml." if challengers else "Add a second reviewer."
    leaders = [each.arm for each in board if each.place == 1]
    if len(board) == 1:
        headline, reasons, step = f"Only {board[0].arm} has been studied.", [], "Add a second reviewer to compare."
    elif not leaders:
        has_figures = any(report.ranked_by.of(figures).value is not None for figures in report.arms.values())
        headline = "It is too early to rank the reviewers."
        reasons = ["They were compared on too few changes." if has_figures else "Their findings are not checked yet."]
        step = "Add more changes." if has_figures else "Finish checking the findings, then read this again."
    else:
        rivals = [each.arm for each in board if each.place and each.best_place == 1 and each.arm not in leaders]
        headline = f"{leaders[0]} {finds}." if len(leaders) == 1 else f"{units.listed(leaders, 3)} share first place."
        who = joined(rivals) if len(rivals) <= _NAMED else counted(len(rivals), "other reviewer")
        reasons = [f"The lead is not certain: {who} could be first." if rivals else "That lead is more than chance."]
    return PlainAnswer(Note(headline, headline=True), reasons, step, challengers)
