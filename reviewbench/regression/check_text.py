"""A check's result in plain words, for a terminal and as Markdown."""

from collections.abc import Callable
from typing import NamedTuple

from reviewbench.regression.check_result import BeforeAndNow, CheckResult, QuotedClaim
from reviewbench.regression.gate import CheckOutcome
from reviewbench.support.writing import units
from reviewbench.support.writing.markdown import as_text, markdown_table
from reviewbench.support.writing.phrases import counted, excerpt
from reviewbench.support.writing.terminal import say
from reviewbench.support.writing.terminal_tables import show, table

_HEADLINES = {
    CheckOutcome.PASSED: "Passed: arm '{}' shows no regression",
    CheckOutcome.REGRESSED: "Failed: arm '{}' has regressed",
    CheckOutcome.UNDECIDED: "Undecided: there is too little to judge arm '{}' by",
}
_HEADINGS = ["", "Before", "Now"]
# With these limits, the Markdown fits in a comment on GitHub.
_MOST_SERIOUS, _MOST_QUOTED, _QUOTE_CHARACTERS, _PLACE_CHARACTERS = 40, 5, 240, 80


class _Listing(NamedTuple):
    title: str
    lines: list[str]


def print_check(result: CheckResult) -> None:
    say("\n".join([f"{_headline(result)}.", *_summary(result), ""]))
    show(table(_HEADINGS, _rows(result)))
    for title, lines in _listings(result):
        say("\n".join([f"\n{title}", *(f"- {line}" for line in lines)]))
    say("\n".join(["", *_notes(result)]))


def check_as_markdown(result: CheckResult) -> str:
    blocks = [f"## {as_text(_headline(result))}", *map(as_text, _summary(result))]
    blocks.append(markdown_table(_HEADINGS, _rows(result)))
    for title, lines in _listings(result):
        blocks += [f"### {title}", "\n".join(f"- {as_text(line)}" for line in lines)]
    return "\n\n".join([*blocks, as_text(" ".join(_notes(result)))]) + "\n"


def _headline(result: CheckResult) -> str:
    headline, serious = _HEADLINES[result.outcome].format(result.arm), sum(each.serious for each in result.lost)
    if result.passed and serious:
        return f"{headline} overall, but it missed {counted(serious, 'serious defect')} that it had caught"
    if result.outcome is CheckOutcome.UNDECIDED and result.lost:
        return f"{headline}, but it missed {counted(len(result.lost), 'true finding')} that it had made"
    return headline


def _summary(result: CheckResult) -> list[str]:
    caught, lost = len(result.still_caught), len(result.lost)
    sentences = [f"Of the {counted(caught + lost, 'true finding')} that it had made, it still makes {caught:,}."]
    if result.newly_caught:
        sentences.append(f"It also makes {len(result.newly_caught):,} that it had missed.")
    return [" ".join(result.reasons), *([" ".join(sentences)] if caught + lost else [])]


def _rows(result: CheckResult) -> list[list[str]]:
    def row(label: str, figure: BeforeAndNow, unit: Callable[[float], str] = _count) -> list[str]:
        return [label, *("unknown" if value is None else unit(value) for value in (figure.before, figure.now))]

    rows = [
        row("True findings", result.true_findings),
        row("Known false claims", result.false_claims),
        row("Known trifles", result.trifles),
    ]
    if result.non_claims.before or result.non_claims.now:
        rows.append(row("Texts that are no claim", result.non_claims))
    rows.append(row("Findings that nobody has judged", result.unjudged))
    if result.failed_runs.before or result.failed_runs.now:
        rows.append(row("Failed runs", result.failed_runs, units.percent))
    rows.append(row("Median time of a review", result.median_seconds, units.seconds))
    return [*rows, row("Cost of a review", result.cost_per_review, units.dollars)]


def _count(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")


def _listings(result: CheckResult) -> list[_Listing]:
    rarer = [
        each
        for each in result.still_caught
        if each.serious and each.runs_now / each.of_runs_now <= each.runs_before / each.of_runs_before / 2
    ]
    listings = [
        _listing("Serious defects lost", [each for each in result.lost if each.serious], _MOST_SERIOUS),
        _listing("Serious defects caught less often", rarer),
        _listing("Other true findings lost", [each for each in result.lost if not each.serious]),
        _listing("Known false claims that it makes", result.false_claims_made),
        _listing("Known trifles that it raises", result.trifles_made),
        _listing("Findings that are new to the study", result.unknown_findings),
    ]
    return [listing for listing in listings if listing.lines]


def _listing(title: str, claims: list[QuotedClaim], most: int = _MOST_QUOTED) -> _Listing:
    more = [f"And {len(claims) - most:,} more, which --json lists."] if len(claims) > most else []
    return _Listing(f"{title} ({len(claims):,})", [*map(_quote, claims[:most]), *more])


def _quote(claim: QuotedClaim) -> str:
    place = [excerpt(claim.case, _PLACE_CHARACTERS)]
    if claim.path:
        place.append(excerpt(claim.path, _PLACE_CHARACTERS) + (f":{claim.line}" if claim.line else ""))
    return f"In {', '.join(place)}: “{excerpt(claim.text, _QUOTE_CHARACTERS)}”{_how_often(claim)}"


def _how_often(claim: QuotedClaim) -> str:
    if claim.of_runs_before == claim.of_runs_now == 1:
        return " (as before)" if claim.runs_before and claim.runs_now else ""
    before = f"{claim.runs_before} of {counted(claim.of_runs_before, 'run')}"
    return f" ({before} before, {claim.runs_now} of {claim.of_runs_now} now)"


def _notes(result: CheckResult) -> list[str]:
    notes = [
        f"This is a machine's estimate, from {counted(result.runs, 'new run')} on {counted(result.cases, 'case')}. "
        "New findings were matched to those that people judged earlier, and no person checked the matches."
    ]
    if any(each.of_runs_before + each.of_runs_now > 2 for each in result.still_caught + result.lost):
        notes.append("The table counts one review of each case, averaged over the repetitions.")
    if result.taken_as_true >= 0.05:
        notes.append(
            f"Going by the arm's record, about {_count(result.taken_as_true)} of its new findings would be true, and "
            "the result allows for that."
        )
    return notes + result.notes
