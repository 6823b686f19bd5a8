"""A table of users' text. Streamlit's own would read it as Markdown, and load the images that it names."""

from collections.abc import Iterable
from html import escape

import streamlit as st


def text_table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    head = "".join(f'<th scope="col">{escape(heading)}</th>' for heading in headings)
    body = "".join(f"<tr>{''.join(f'<td>{escape(str(cell))}</td>' for cell in row)}</tr>" for row in rows)
    st.html(f'<table class="text-table"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>')
