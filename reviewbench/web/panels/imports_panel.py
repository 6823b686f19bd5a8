"""Lists the study's imports, and takes one back."""

from typing import Any

import streamlit as st

from reviewbench.intake.batch import describe_counts
from reviewbench.web.visit import Visit, showing_mistakes


def imports_panel(visit: Visit, done: dict[str, Any]) -> None:
    """`done` is where the page keeps what its last step did."""
    imports = {past.number: past for past in visit.study.imports()}
    if not imports and "taken_back" not in done:
        return
    st.subheader("Take back an import", anchor=False)
    number = st.selectbox(
        "An import can be taken back until someone works on it or sees its results",
        imports,
        index=None,
        format_func=lambda number: imports[number].describe(),
        placeholder="Choose an import",
        key=f"take-back-{max(imports, default=0)}-{len(imports)}",
    )
    if number is None:
        if "taken_back" in done:
            st.success(done["taken_back"])
        return
    with showing_mistakes():
        contents = describe_counts(visit.study.take_back(number, preview=True).added)
        st.write(f"This removes **{contents}**, and is logged under your name. Only a new upload brings it back.")
        if st.button(f"Take back import {number}", type="primary"):
            visit.study.take_back(number)
            done.pop("imported", None)
            done["taken_back"] = f"Took back import {number}: {contents}."
            st.rerun()
