"""Which arm caught what. A click opens the code, the wordings and the raters' evidence."""

from math import ceil

import streamlit as st

from reviewbench.analysis.figures.coverage import ConcernRow, Defect
from reviewbench.domain.vocabulary import Side
from reviewbench.report.html_report import fragment
from reviewbench.report.sections.blocks import simulation_warning
from reviewbench.report.sections.coverage_matrix import Matrix, evidence_blocks
from reviewbench.support.writing.phrases import counted
from reviewbench.web.panels.code_panel import show_code
from reviewbench.web.panels.results_panel import monthly_reviews, show_blocks, show_html, title_row
from reviewbench.web.visit import require_reveal

ROWS_A_PAGE = 100

study = require_reveal().study
report = study.report(title_row("Coverage", study), monthly_reviews())
matrix = Matrix(report)


@st.dialog("Code, ratings and wordings", width="large")
def open_defect(defect: Defect) -> None:
    require_reveal()
    words, code = st.columns((2, 3))
    with words:
        show_blocks("evidence", evidence_blocks(defect, *study.evidence(report.coverage, defect)))
    with code:
        place = next((row for row in (defect, *report.coverage.describing(defect)) if row.path), defect)
        side = place.side if isinstance(place, ConcernRow) else None
        show_code(study.store, place.case, place.path, place.line, place.end_line, side or Side.RIGHT)


with st.container(horizontal=True):
    chosen = {
        name: st.selectbox(name, values, None, placeholder=name.capitalize(), label_visibility="collapsed")
        for name, values in matrix.filters().items()
    }
defects = matrix.matching({name: value for name, value in chosen.items() if value})
if not defects:
    st.info("Nothing matches these filters." if matrix.defects else "No arm has reported anything yet.")
    st.stop()

table = st.container()
with st.container(horizontal=True, vertical_alignment="center"):
    st.caption(f"{counted(len(defects), 'row')}. Click one for its code, ratings and wordings.")
    pages = range(ceil(len(defects) / ROWS_A_PAGE))
    page = 0
    if len(pages) > 1:
        page = st.selectbox(
            "Page",
            pages,
            format_func=lambda at: f"Page {at + 1} of {len(pages)}",
            label_visibility="collapsed",
            width=180,
        )
shown = defects[page * ROWS_A_PAGE :][:ROWS_A_PAGE]
with table:
    html = fragment("draw", simulation_warning(report)) + fragment(
        "coverage", matrix, map(matrix.row, shown), opens=True
    )
    opened = show_html("matrix", html)
if opened and (clicked := next((defect for defect in matrix.defects if defect.key() == opened), None)):
    open_defect(clicked)
