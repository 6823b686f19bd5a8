"""How far the study has come, who is rating, and the audit log. Nothing here is by arm."""

from html import escape

import streamlit as st

from reviewbench.domain.vocabulary import PENDING, Role
from reviewbench.support.bundled import bundled
from reviewbench.support.writing.phrases import counted
from reviewbench.web.panels.looks_panel import looks_panel
from reviewbench.web.panels.people_panel import people_panel
from reviewbench.web.panels.text_table import text_table
from reviewbench.web.visit import require, showing_mistakes

NEWEST_EVENTS = 200

visit = require(Role.LEAD)
study = visit.study
status = study.status()

with st.container(horizontal=True, vertical_alignment="bottom", horizontal_alignment="distribute"):
    st.header("Progress", anchor=False, width="content")
    st.button("Refresh", icon=":material/refresh:", type="tertiary")

st.html(f'<p class="next-step"><b>Next:</b> {escape(status.next_step)}</p>')
if not status.findings:
    st.page_link(bundled("pages") / "upload.py", label="Upload tables or a tool's output", icon=":material/upload:")
if status.findings_to_deduplicate and st.button(f"Deduplicate {counted(status.findings_to_deduplicate, 'finding')}"):
    with showing_mistakes(), st.spinner("Giving findings neutral wording and proposing concerns…"):
        study.dedup()
        st.rerun()
if status.stuck:
    with st.popover(f"Close {counted(status.stuck, 'stuck concern')} as unresolved"), showing_mistakes():
        st.write("They leave the queue for good, and count as unresolved. This is logged under your name.")
        if st.button("Close them", type="primary"):
            study.close_stuck()
            st.rerun()

if status.concerns:
    decided = status.concerns - status.verdicts[PENDING]
    st.progress(decided / status.concerns, f"{decided:,} of {counted(status.concerns, 'concern')} have a verdict")
figures = {
    "Cases": status.cases,
    "Findings": status.findings,
    "Ratings given": status.ratings,
    "Ratings needed": status.ratings_needed,
    "Of them, tie-breaks": status.tiebreaks_needed,
    "Cases to match": status.cases_to_match,
}
occasional = {"Scores needed": status.scores_needed, "Defects to confirm": status.candidates_to_confirm}
figures |= {label: number for label, number in occasional.items() if number}
with st.container(horizontal=True):
    for label, value in figures.items():
        st.metric(label, f"{value:,}", border=True, width=160)
if status.flagged_cards:
    st.warning(f"Raters flagged {counted(status.flagged_cards, 'card')} as giving an arm away. See the audit log.")

looks_panel(visit)
people_panel(visit, status.people)

with st.expander("Audit log"):
    entries = study.log(NEWEST_EVENTS)
    text_table(
        ["Time", "Who", "What", "Detail"],
        [
            [
                entry.time,
                entry.who,
                f"{entry.what} (after a reveal)" if entry.after_reveal else entry.what,
                entry.detail,
            ]
            for entry in entries
        ],
    )
    if len(entries) == NEWEST_EVENTS:
        st.caption(f"These are the newest {NEWEST_EVENTS}. `reviewbench log` prints them all.")
