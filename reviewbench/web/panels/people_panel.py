"""Lists the study's people, and invites and revokes them."""

from urllib.parse import urljoin, urlsplit

import streamlit as st

from reviewbench.oversight.progress_counts import PersonProgress
from reviewbench.store.person_names import fold
from reviewbench.support.errors import UserError
from reviewbench.web.panels.text_table import text_table
from reviewbench.web.visit import Visit, showing_mistakes


def people_panel(visit: Visit, people: list[PersonProgress]) -> None:
    listing, actions = st.columns([3, 2], gap="large")
    with listing:
        st.subheader("People", anchor=False)
        rows = [[person.name, person.access, f"{person.ratings:,}", f"{person.minutes:,.0f}"] for person in people]
        text_table(["Name", "Link", "Ratings", "Active minutes"], rows)
    with actions:
        _invite_form(visit)
        _revoke_form(visit, [person.name for person in people if person.role and person.name != visit.person.name])


def _invite_form(visit: Visit) -> None:
    st.subheader("Invite", anchor=False)
    if invited := st.session_state.pop("invited", None):
        st.text(f"Send this link to {invited[0]} alone. It is shown only once.")
        st.code(invited[1], language=None, wrap_lines=True)
    with st.form("invite", clear_on_submit=True, border=False), showing_mistakes():
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("Name")
            is_lead = st.checkbox("As a lead")
            submitted = st.form_submit_button("Make link")
        if submitted:
            if fold(name) == fold(visit.person.name):
                raise UserError("That is your own name, and a new link would sign you out.")
            link = visit.study.invite(name, lead=is_lead)
            st.session_state["invited"] = (name, _reachable(link))
            st.rerun()


def _reachable(link: str) -> str:
    """With no public address set, the one in the lead's own browser is the best guide to where the server is."""
    parts = urlsplit(link)
    return urljoin(st.context.url or link, parts.path) if parts.hostname == "127.0.0.1" else link


def _revoke_form(visit: Visit, names: list[str]) -> None:
    if not names:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"), showing_mistakes():
        name = st.selectbox("Revoke a link", names, index=None, placeholder="Their ratings stay")
        if st.button("Revoke", disabled=name is None) and name:
            visit.study.revoke(name)
            st.rerun()
