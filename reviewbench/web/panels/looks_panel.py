"""Lets a lead take an interim look. It shows nothing by arm."""

import streamlit as st

from reviewbench.analysis.ledger.look_taking import look_status
from reviewbench.web.visit import Visit, showing_mistakes


def looks_panel(visit: Visit) -> None:
    with showing_mistakes():
        status = look_status(visit.store)
        if status is None:
            return
        st.subheader("Interim looks", anchor=False)
        (st.success if status.result == "settled" else st.write)(status.sentence)
        if status.next and status.next.ready:
            st.caption("A look says only “continue” or “settled”. It is no reveal, and it cannot be taken back.")
            if st.button(f"Take look {status.next.look}", type="primary"):
                with st.spinner("Applying the rule…"):
                    visit.study.look()
                st.rerun()
