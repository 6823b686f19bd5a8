"""Downloads. The files come from a route that checks the role again."""

from urllib.parse import urlencode

import streamlit as st

from reviewbench.web.panels.results_panel import monthly_reviews, title_row
from reviewbench.web.visit import require_reveal

baseline = title_row("Export", require_reveal().study)


def download(label: str, name: str, *, primary: bool = False) -> None:
    url = f"/download/{name}?{urlencode({'baseline': baseline or '', 'volume': monthly_reviews() or ''})}"
    st.link_button(label, url, type="primary" if primary else "secondary", icon=":material/download:")


public, private = st.columns(2, border=True)
with public:
    st.subheader("To publish", anchor=False)
    st.write(
        "The report, the worksheet and the tables from which an outsider can recompute every headline figure. "
        "They hold no code, paths, titles, findings' text or evidence. Cases and raters have pseudonyms."
    )
    hide_arms = st.checkbox("Give the arms pseudonyms too")
    download("Sanitized export", "sanitized-hidden-arms.zip" if hide_arms else "sanitized.zip", primary=True)
with private:
    st.subheader("To keep private", anchor=False)
    st.write("The full report quotes findings, and names cases, paths and raters.")
    with st.container(horizontal=True):
        download("Report as HTML", "report.html")
        download("Summary as Markdown", "summary.md")
        download("Report as JSON", "report.json")
    st.write("The whole study, code included. Unzip it and import it into a new study to get the same report.")
    download("Private export", "private.zip")
