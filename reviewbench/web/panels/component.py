"""Mounts the browser components. They talk to the API themselves, so a Streamlit rerun never carries a rating."""

import json
from functools import cache
from typing import Any

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from reviewbench.domain.vocabulary import Role
from reviewbench.support.hashing import digest
from reviewbench.web.sessions import CSRF_HEADER, csrf_token
from reviewbench.web.visit import Visit

# Streamlit loads this from a blob, which has no address for a relative import to start from.
_LOADER = """
export default async ({ data, parentElement }) => {
  const { mount } = await import(`${location.origin}/assets/mount.js`);
  await mount(JSON.parse(data.start), parentElement);
};
"""


@cache
def _component() -> ComponentRenderer:
    return st.components.v2.component("reviewbench", js=_LOADER, isolate_styles=False)


def mount(visit: Visit, screen: str, **settings: Any) -> None:
    """Show `assets/SCREEN.js`."""
    store, person = visit.store, visit.person
    session = {
        "headers": {CSRF_HEADER: csrf_token(store, person)},
        "storagePrefix": f"reviewbench/{store.key}/{person.id}/",
        "isLead": person.role == Role.LEAD,
    }
    # Given anything nested, Streamlit would import pandas to see whether it is a data frame.
    data = {"start": json.dumps({"screen": screen, "session": session, "settings": settings})}
    _component()(key=f"{screen}-{digest(settings)}", data=data)
