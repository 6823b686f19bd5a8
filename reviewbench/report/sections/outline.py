"""The sections that follow the summary, in the order of a lead's questions."""

from collections.abc import Callable

from reviewbench.analysis.study_report import Report
from reviewbench.report.sections.agreement_section import agreement_section
from reviewbench.report.sections.blocks import Section
from reviewbench.report.sections.certainty_section import certainty_section, validity_section
from reviewbench.report.sections.costs_section import costs_section
from reviewbench.report.sections.decision_section import decision_section
from reviewbench.report.sections.judges_section import has_judges, judges_section
from reviewbench.report.sections.losses_section import losses_section
from reviewbench.report.sections.rubric_section import rubric_section

MakeSection = Callable[[Report], Section]


def sections_by_arm(report: Report) -> dict[str, MakeSection]:
    """Those that this study has, by short title."""
    claims = report.claims_are_rated
    outline: list[tuple[bool, str, MakeSection]] = [
        (claims, "Why", decision_section),
        (claims, "What we would lose", losses_section),
        (claims, "How sure we are", certainty_section),
        (report.rubric is not None, "Whole reviews", rubric_section),
        (True, "Time and cost", costs_section),
        (has_judges(report), "Model judge", judges_section),
        (True, "Validity", validity_section),
    ]
    return {title: make for present, title, make in outline if present}


def sections(report: Report) -> list[Section]:
    if not report.arms:
        return []
    by_arm = [make(report) for make in sections_by_arm(report).values()]
    return [*by_arm, agreement_section(report.agreement)] if report.claims_are_rated else by_arm
