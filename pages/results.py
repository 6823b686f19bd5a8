"""The summary, and the figures behind it."""

import streamlit as st

from reviewbench.analysis.study_report import MONTHLY_REVIEWS
from reviewbench.report.html_report import fragment
from reviewbench.report.sections.blocks import simulation_warning
from reviewbench.report.sections.outline import sections_by_arm
from reviewbench.report.summary.one_page import summary_section
from reviewbench.web.panels.results_panel import monthly_reviews, show_blocks, show_html, title_row
from reviewbench.web.visit import require_reveal

study = require_reveal().study
report = study.report(title_row("Results", study, usual_volume=MONTHLY_REVIEWS), monthly_reviews())

outline = sections_by_arm(report)
summary, *details = st.tabs(["Summary", *outline], key="section", on_change="rerun")
if summary.open:
    with summary:
        show_html("summary", fragment("one_page", summary_section(report, study.name)))
for tab, make_section in zip(details, outline.values(), strict=True):
    if tab.open:
        with tab:
            section = make_section(report)
            show_blocks(section.key, [*simulation_warning(report), *section.blocks])
