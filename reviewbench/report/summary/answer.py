"""The summary's answer, its reasons and the next step, in everyday words."""

from dataclasses import dataclass

from reviewbench.analysis.decision.clauses import SETTLE_THE_UNDECIDED, Clause, ClauseKind, Result
from reviewbench.analysis.decision.deciding import Decision, Outcome
from reviewbench.analysis.decision.gains import Gain
from reviewbench.analysis.study_report import Report
from reviewbench.domain.vocabulary import Split
from reviewbench.report.sections.blocks import Note
from reviewbench.report.summary.plain_ranking import plain_ranking
from reviewbench.support.writing import units
from reviewbench.support.writing.phrases import joined

_GAINS = {
    Gain.MORE_PRECISE: "is right more often",
    Gain.MORE_THOROUGH: "finds more bugs",
    Gain.FASTER: "is faster",
    Gain.CHEAPER: "is cheaper",
    Gain.QUIETER: "makes fewer trivial remarks",
}
_CLAUSES = {
    "serious_margin": ("misses too many serious bugs", "catches enough of the serious bugs"),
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
_NO_BETTER = {
    "recall": "caught no more",
    "precision": "proved right no more often",
    "seconds": "ran no faster",
    "cost": "cost no less",
}
"""By the rule's `rank_by`: why one reviewer is chosen of several that pass."""
_EXPLAINED = 3
_NAMED = 2
_TUNING_BAR = "serious_margin.tuning"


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
    if report.rule is None or not challengers or not report.claims_are_rated:
        said, reasons, step = plain_ranking(report)
        return PlainAnswer(Note(said, headline=True), reasons, step, challengers[:_EXPLAINED])
    decisions, baseline = report.decision, report.baseline
    challengers.sort(key=lambda arm: _distance_from_adoption(decisions[arm]))
    best, decision = challengers[0], decisions[challengers[0]]
    explained = challengers if len(challengers) <= _EXPLAINED else [best]
    reasons = [_reason(report, arm, decisions[arm]) for arm in explained]
    if decision.outcome == Outcome.ADOPT:
        headline = Note(f"Adopt {best} in place of {baseline}.", "good", headline=True)
        if rivals := [arm for arm in challengers[1:] if decisions[arm].outcome == Outcome.ADOPT]:
            why = _NO_BETTER[report.rule.settings.rank_by]
            of_what = " known bugs" if why == _NO_BETTER["recall"] and report.size.references else ""
            reasons.append(f"{units.listed(rivals, _NAMED)} would also do, but {why}{of_what}.")
        step = f"Switch to {best}."
        if report.rule.cases == Split.TUNING:
            step = "Before you switch, confirm this on the changes held back for testing, which have not been run."
        return PlainAnswer(headline, reasons, step, [best])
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


def _distance_from_adoption(decision: Decision) -> tuple[int, bool, bool]:
    is_set_back = any(clause.kind == ClauseKind.EVIDENCE or _is_failed(clause) for clause in _unmet(decision))
    return list(Outcome).index(decision.outcome or Outcome.REJECT), not decision.trade_off, is_set_back


def _unmet(decision: Decision) -> list[Clause]:
    return [clause for clause in decision.clauses if clause.result != Result.MET]


def _is_failed(unmet: Clause) -> bool:
    """Losses on the tuning cases leave their clause open, since they block adoption and cannot reject."""
    return unmet.result == Result.MISSED or unmet.name == _TUNING_BAR


def _reason(report: Report, arm: str, decision: Decision) -> str:
    gains = joined([_GAINS[gain] for gain in decision.gains]).replace("faster and is", "faster and")
    unmet = _unmet(decision)
    if decision.outcome == Outcome.ADOPT:
        return f"{arm} {gains}, and its quality holds up. {_shares_found(report, decision)}".strip()
    if lacking := [clause.name for clause in unmet if clause.kind == ClauseKind.EVIDENCE]:
        if "enough_cases" in lacking:
            return f"{arm} was compared on too few changes to say."
        return f"{arm} and {report.baseline} have not both reviewed every change."
    missed = list(filter(_is_failed, unmet))
    but = f"{arm} {gains}, but" if gains else arm
    if missed:
        no_gain = ", with no gain shown" if not gains and missed[0].kind == ClauseKind.PRICE else ""
        sentences = [f"{but} {_said(missed, 0)}{no_gain}.", _evidence(report, arm, missed[0])]
        if decision.trade_off and (doubts := [clause for clause in unmet if not _is_failed(clause)]):
            sentences.append(f"Nor is it clear yet that it {_said(doubts, 1)}.")
        return " ".join(filter(None, sentences))
    doubt = f"{but} it is not yet clear that it" if gains else f"It is not yet clear that {arm}"
    return f"{doubt} {_said(unmet, 1)}. {_evidence(report, arm, unmet[0])}".strip()


def _said(clauses: list[Clause], way: int) -> str:
    return joined(list(dict.fromkeys(_phrases(clause)[way] for clause in clauses))[:_NAMED])


def _phrases(clause: Clause) -> tuple[str, str]:
    name, _, kind = clause.name.partition(".")
    if name == "min_recall_for":
        return f"catches too few known “{kind}” bugs", f"catches enough known “{kind}” bugs"
    return _CLAUSES[name]


def _shares_found(report: Report, decision: Decision) -> str:
    found = next((clause.value for clause in decision.clauses if clause.name == "yield_margin"), None)
    return "" if found is None else f"It finds {_as_many(found, 'bugs', report)}."


def _as_many(share: float, what: str, report: Report) -> str:
    if not share:
        return f"no {what}"
    if round(share * 100) > 100:
        return f"{units.percent(share - 1)} more {what} than {report.baseline}"
    amount = "about" if round(share * 100) == 100 else units.percent(share)
    return f"{amount} as many {what} as {report.baseline}"


def _evidence(report: Report, arm: str, clause: Clause) -> str:
    """The one figure behind a reason, where the summary's table does not show it."""
    if any(report.arms[each].published.pending for each in (arm, report.baseline) if each):
        # Each figure would count what is pending as nothing.
        return ""
    subject = "It" if clause.result == Result.MISSED else "So far it"
    if clause.name in ("yield_margin", "serious_margin") and clause.value is not None:
        what = "bugs" if clause.name == "yield_margin" else "serious bugs"
        return f"{subject} finds {_as_many(clause.value, what, report)}."
    counts = {
        "precision_margin": ("unsupported_per_case", "false claims"),
        "max_minor_increase": ("minor_per_case", "trivial remarks"),
    }
    # These counts cover every case, and explain the clause only where the challenger's is the higher.
    if clause.name in counts and report.baseline and report.rule and report.rule.cases != Split.HOLDOUT:
        figure, what = counts[clause.name]
        ours, theirs = (getattr(report.arms[each], figure).value for each in (arm, report.baseline))
        if ours is not None and theirs is not None and round(ours, 1) > round(theirs, 1):
            return f"{subject} makes {ours:.1f} {what} a review, and {report.baseline} makes {theirs:.1f}."
    return ""


def _to_settle(report: Report, arm: str, decision: Decision) -> str:
    unmet = _unmet(decision)
    is_barred = any(clause.name == _TUNING_BAR for clause in unmet)
    if decision.trade_off and not is_barred:
        keys = joined([f"`{clause.name}`" for clause in unmet if clause.result == Result.MISSED])
        step = f"Decide whether the gain is worth the price. To accept that price, raise {keys} in study.toml."
        return step if all(map(_is_failed, unmet)) else f"{step} Even then, adopting it would take more evidence."
    if any(clause.name == "no_missing_runs" for clause in unmet):
        return "Run the missing reviews."
    if report.next_step:
        return "Finish checking the findings, then read this again."
    if is_barred:
        return f"Mend {arm}, and try it on new changes."
    if decision.families_needed:
        deciding = report.rule.cases if report.rule else None
        if deciding == Split.TUNING:
            return "Run the changes held back for testing, which will decide."
        what = "the changes held back for testing" if deciding == Split.HOLDOUT else "the study"
        return f"To settle it, extend {what} to about {decision.families_needed:,} unrelated changes."
    if any(clause.settle == SETTLE_THE_UNDECIDED for clause in unmet):
        return "Settle the findings that were left unresolved, then read this again."
    if unrecorded := [each.name for each in unmet if each.kind == ClauseKind.PRICE and each.value is None]:
        return f"Record each review's time and cost, or waive `{unrecorded[0]}` in study.toml."
    if [clause.name for clause in unmet] == ["benefit"]:
        return "Change nothing: there is no reason to switch."
    return "Change nothing, or add more changes to settle it."
