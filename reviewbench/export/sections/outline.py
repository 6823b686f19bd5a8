"""The report's sections, in the order of a lead's questions."""

from collections.abc import Callable

from reviewbench.analysis.report import Report
from reviewbench.export.sections.agreement import agreement_section
from reviewbench.export.sections.blocks import Section
from reviewbench.export.sections.certainty import certainty_section, validity_section
from reviewbench.export.sections.costs import costs_section
from reviewbench.export.sections.decision import decision_section
from reviewbench.export.sections.losses import losses_section

BY_ARM: dict[str, Callable[[Report], Section]] = {
    "Decision": decision_section,
    "What we would lose": losses_section,
    "How sure we are": certainty_section,
    "Time and cost": costs_section,
    "Validity": validity_section,
}


def sections(report: Report) -> list[Section]:
    if not report.arms:
        return [decision_section(report)]
    return [*(section(report) for section in BY_ARM.values()), agreement_section(report.agreement)]
