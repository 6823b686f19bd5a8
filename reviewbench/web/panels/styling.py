"""What every page looks like."""

from pathlib import Path

import streamlit as st

ASSETS = Path(__file__).parent.parent / "assets"


def dress_page() -> None:
    st.set_page_config(page_title="ReviewBench", layout="wide")
    st.html(ASSETS / "page.css")
