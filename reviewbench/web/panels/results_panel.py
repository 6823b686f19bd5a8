"""Shows the HTML report's own parts in a page. Users' text reaches the page escaped, and never as Markdown."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer
from streamlit.delta_generator import DeltaGenerator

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
_VOLUME = "Reviews a month"


@cache
def _component() -> ComponentRenderer:
    return st.components.v2.component("report", html='<div class="report"></div>', css=asset("report.css"), js=_SCRIPT)


def show_html(key: str, html: str) -> str | None:
    """Returns the key of the row that was just clicked, if one was."""
    opened: str | None = _component()(key=key, data={"html": html}, on_opened_change=lambda: None).opened
    return opened


def show_blocks(key: str, blocks: Sequence[Block]) -> None:
    show_html(key, fragment("draw", blocks))


def _lasting(name: str, default: object) -> dict[str, Any]:
    """Options for a widget whose value holds across tabs and pages. Streamlit forgets one that is not drawn."""
    widget = f"{name}-widget"
    st.session_state[widget] = st.session_state.get(name, default)
    return {"key": widget, "on_change": lambda: st.session_state.update({name: st.session_state[widget]})}


def monthly_reviews() -> int | None:
    volume: int | None = st.session_state.get(_VOLUME)
    return volume


def _beside(label: str) -> DeltaGenerator:
    """A place for a control, which keeps to its label when a narrow page wraps."""
    pair = st.container(horizontal=True, vertical_alignment="center", width="content")
    pair.markdown(label, width="content")
    return pair


def _choose_baseline(study: Study) -> str | None:
    arms = study.arms()
    if len(arms) < 2:
        return None
    planned = study.store.protocol.baseline
    lasting = _lasting(_CHOSEN_BASELINE, planned if planned in arms else None)
    baseline: str | None = _beside("Baseline").selectbox(
        "Baseline", arms, None, placeholder="Choose an arm", label_visibility="collapsed", width=200, **lasting
    )
    return baseline


def title_row(title: str, study: Study, *, usual_volume: int | None = None) -> str | None:
    """The page's title beside the choice of baseline, which it returns."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header(title, anchor=False)
        if usual_volume:
            lasting = _lasting(_VOLUME, usual_volume)
            _beside(_VOLUME).number_input(
                _VOLUME, 1, 10**9, step=100, label_visibility="collapsed", width=150, **lasting
            )
        return _choose_baseline(study)
