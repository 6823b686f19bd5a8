"""Shows the HTML report's own parts in a page. Users' text reaches the page escaped, and never as Markdown."""

from collections.abc import Sequence
from functools import cache

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from reviewbench.report.html_report import asset, fragment
from reviewbench.report.sections.blocks import Block
from reviewbench.study import Study

# `st.html` would drop the SVG charts, and cannot report a click.
_SCRIPT = """
export default ({ data, parentElement, setTriggerValue }) => {
  const root = parentElement.querySelector(".report");
  if (root.drawn !== data.html) root.innerHTML = root.drawn = data.html;
  root.onclick = (event) => {
    const row = event.target.closest("[data-opens]");
    if (row) setTriggerValue("opened", row.dataset.opens);
  };
};
"""
_CHOSEN_BASELINE = "chosen-baseline"


@cache
def _component() -> ComponentRenderer:
    return st.components.v2.component("report", html='<div class="report"></div>', css=asset("report.css"), js=_SCRIPT)


def show_html(key: str, html: str) -> str | None:
    """Returns the key of the row that was just clicked, if one was."""
    opened: str | None = _component()(key=key, data={"html": html}, on_opened_change=lambda: None).opened
    return opened


def show_blocks(key: str, blocks: Sequence[Block]) -> None:
    show_html(key, fragment("draw", blocks))


def _choose_baseline(study: Study) -> str | None:
    """The choice holds across pages."""
    arms = study.arms()
    if len(arms) < 2:
        return None
    chosen = st.session_state.get(_CHOSEN_BASELINE) or study.store.protocol.baseline
    index = arms.index(chosen) if chosen in arms else None
    st.markdown("Baseline", width="content")
    baseline: str | None = st.selectbox(
        "Baseline", arms, index, placeholder="Choose an arm", label_visibility="collapsed", width=220
    )
    st.session_state[_CHOSEN_BASELINE] = baseline
    return baseline


def title_row(title: str, study: Study) -> str | None:
    """The page's title beside the choice of baseline, which it returns."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header(title, anchor=False)
        return _choose_baseline(study)
