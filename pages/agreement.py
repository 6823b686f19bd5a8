"""How far raters agree. Nothing here is by arm, so it needs no reveal."""

import streamlit as st

from reviewbench.domain.vocabulary import Role
from reviewbench.report.sections.agreement_section import agreement_section
from reviewbench.report.sections.blocks import Note
from reviewbench.web.panels.results_panel import show_blocks
from reviewbench.web.visit import require

agreement = require(Role.LEAD).study.agreement()

st.header("Agreement", anchor=False)
simulated = any(rater.simulated for rater in agreement.raters)
warning = [Note("These figures include simulated ratings, which no person made.", "warn")] if simulated else []
show_blocks("agreement", [*warning, *agreement_section(agreement).blocks])
