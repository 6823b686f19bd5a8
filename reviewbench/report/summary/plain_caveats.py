"""What weakens a study, gravest first, for a reader who does not know the method."""

from collections.abc import Iterator

from reviewbench.analysis.decision.deciding import Outcome
from reviewbench.analysis.study_report import Report
from reviewbench.report.sections.blocks import FEW_SERIOUS
from reviewbench.support.writing.phrases import counted, joined

_GRAVEST = {
    "rule_after_reveal": "The decision rule was changed after results were seen.",
    "holdout_used": "The study was changed after its test results were seen.",
    "chance_agreement": "The people who checked findings agree little better than chance.",
    "too_few_cases": "Only {changes} reviewed, which is too few to be sure of anything.",
    "pending": "Distinct findings not checked yet: {count:,}. Some figures will move.",
    "unmatched_cases": "Changes not yet compared with their known bugs: {count:,}.",
    "missing_runs": "Reviews that were never run: {count:,}.",
    "references_after_reveal": "Some known bugs were added after results were seen.",
    "ratings_after_reveal": "Some findings were checked by people who had seen the results.",
    "blinding_guessed": "The people who checked findings could tell the reviewers apart.",
    "known_defect_cases": "Changes picked for having a bug: {count:,}. Everyday changes have fewer.",
    "few_cases": "Only {changes} reviewed, so only large differences show.",
}
_LESSER = {
    "disputed_severity": "Serious bugs that some who checked them thought less serious: {count:,}.",
    "low_agreement": "The people who checked findings often disagree.",
    "changed_settings": "A reviewer's settings changed during the study.",
    "treatment_not_delivered": "Some reviews did not get the whole change.",
    "checkout_gaps": "Some reviews lacked part of the code.",
    "single_rater": "Only one person checked each finding.",
    "late_references": "Some known bugs were added after the reviews were run.",
    "ratings_not_blind": "Some findings plainly came from a reviewer that joined late.",
    "incomplete_runs": "Reviews that failed, and count against their reviewer: {count:,}.",
    "excluded_runs": "Attempts that were set aside, and count only toward cost: {count:,}.",
    "amendment": "The study's plan was changed after it began.",
    "uneven_repetitions": "Some changes were reviewed fewer times than others.",
    "no_severity": "Some bugs have no severity, so they never count as serious.",
}


def plain_caveats(report: Report, candidates: list[str]) -> list[str]:
    counts = {caveat.code: caveat.count for caveat in report.validity}

    def worded(sentences: dict[str, str]) -> Iterator[str]:
        for code, sentence in sentences.items():
            if count := counts.get(code):
                yield sentence.format(count=count, changes=counted(count, "change was", "unrelated changes were"))

    return [*worded(_GRAVEST), *_of_the_decision(report, candidates), *worded(_LESSER)]


def _of_the_decision(report: Report, candidates: list[str]) -> Iterator[str]:
    if report.rule is None or not candidates or not report.claims_are_rated:
        return
    decision = report.decision[candidates[0]]
    if decision.serious_defects < FEW_SERIOUS:
        yield f"The comparison covers {counted(decision.serious_defects, 'serious bug')}, which proves little."
    if decision.unrecorded:
        yield f"No {joined(decision.unrecorded, 'or')} was recorded, so the answer leaves that out."
    if decision.hinges_on and decision.outcome != Outcome.INCONCLUSIVE:
        yield "Leaving out a single change would alter the answer."
    if report.rule.settled_early:
        yield "The study stopped early, which tends to overstate a difference."
