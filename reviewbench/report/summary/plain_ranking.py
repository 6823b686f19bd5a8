"""The summary's answer where no rule decides: who leads, and how surely."""

from typing import NamedTuple

from reviewbench.analysis.leaderboard import Entry, RankedBy
from reviewbench.analysis.study_report import Report
from reviewbench.support.writing import units
from reviewbench.support.writing.phrases import counted, joined

_NAMED = 2
_FINISH = "Finish checking the findings, then read this again."


class PlainRanking(NamedTuple):
    headline: str
    reasons: list[str]
    next_step: str


def plain_ranking(report: Report) -> PlainRanking:
    board = report.leaderboard
    if len(board) == 1:
        return PlainRanking(f"Only {board[0].arm} has been studied.", [], "Add a second reviewer to compare.")
    if not report.claims_are_rated:
        step = "Finish scoring, then read this again." if report.next_step else "Weigh the scores against the costs."
        reason = "People score whole reviews here. Nobody checks whether each finding is right."
        return PlainRanking("This study scores the reviewers, and does not choose one.", [reason], step)
    if all(report.ranked_by.of(figures).value is None for figures in report.arms.values()):
        return PlainRanking("It is too early to rank the reviewers.", ["Their findings are not checked yet."], _FINISH)

    leaders = [each for each in board if each.place == 1]
    is_uneven = any(0 < len(ran) < len(board) for ran in report.coverage.runs.values())
    if is_uneven and len(leaders) != 1:
        reason = "They did not all review the same changes."
        return PlainRanking("No reviewer is shown to be ahead.", [reason], "Run the missing reviews.")
    if not leaders:
        reason = "They were compared on too few changes."
        return PlainRanking("It is too early to rank the reviewers.", [reason], "Add more changes.")

    finds = "finds the most bugs" if report.ranked_by is RankedBy.YIELD else "catches the most known bugs"
    names = [each.arm for each in leaders]
    headline = f"{names[0]} {finds}." if len(names) == 1 else f"{units.listed(names, 3)} share first place."
    reasons = _certainty(board, leaders)
    if is_uneven:
        reasons.append("They did not all review the same changes, so places rest on the changes that they share.")
    return PlainRanking(headline, reasons, _to_decide(report))


def _certainty(board: list[Entry], leaders: list[Entry]) -> list[str]:
    rivals = [each.arm for each in board if each.best_place == 1 and each not in leaders]
    if rivals:
        who = joined(rivals) if len(rivals) <= _NAMED else counted(len(rivals), "other reviewer")
        return [f"The lead is not certain: {who} could be first."]
    return ["That lead is more than chance."] if len(leaders) < len(board) else []


def _to_decide(report: Report) -> str:
    if any(caveat.code == "unmatched_cases" for caveat in report.validity):
        return _FINISH
    if any(caveat.code == "baseline_not_run" for caveat in report.validity) and report.baseline is None:
        return "To decide on a switch, run the reviewer that study.toml names as `baseline`."
    if report.baseline:
        return "To decide on a switch, add `[adoption]` to study.toml."
    step = "To decide on a switch, name today's reviewer as `baseline` in study.toml"
    return f"{step}." if report.rule else f"{step}, and add `[adoption]`."
