"""The decision, and the figures behind it."""

import streamlit as st

from reviewbench.analysis.study_report import MONTHLY_REVIEWS
from reviewbench.report.sections.blocks import simulation_warning
from reviewbench.report.sections.costs_section import costs_section
from reviewbench.report.sections.outline import sections_by_arm
from reviewbench.web.panels.results_panel import show_blocks, title_row
from reviewbench.web.visit import require_reveal

VOLUME = "Reviews a month"

study = require_reveal().study
report = study.report(title_row("Results", study), st.session_state.get(VOLUME, MONTHLY_REVIEWS))
outline = sections_by_arm(report)

for tab, make_section in zip(st.tabs(list(outline), key="section", on_change="rerun"), outline.values(), strict=True):
    if tab.open:
        with tab:
            if make_section is costs_section:
                with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="right"):
                    st.markdown(VOLUME, width="content")
                    st.number_input(
                        VOLUME, 1, 10**9, MONTHLY_REVIEWS, 100, key=VOLUME, label_visibility="collapsed", width=220
                    )
            section = make_section(report)
            show_blocks(section.key, [*simulation_warning(report), *section.blocks])
