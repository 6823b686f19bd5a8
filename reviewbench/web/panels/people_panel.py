"""Lists the study's people, and invites and revokes them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

import streamlit as st

from reviewbench.oversight.progress_counts import PersonProgress
from reviewbench.store.person_names import fold, spelled_as_stored
from reviewbench.support.errors import UserError
from reviewbench.web.panels.text_table import text_table
from reviewbench.web.visit import Visit, showing_mistakes


class _Invitation(NamedTuple):
    name: str
    is_lead: bool


@dataclass
class _Steps:
    """Streamlit may stop a run wherever it reads its own state, and a link made just before would be lost."""

    last: _Invitation | None = None
    link: str | None = None
    """That of the last invitation. Without one, the invitation waits to be confirmed."""
    links_made: int = 0
    revoking: str | None = None

    def forget_invitation(self) -> None:
        self.last = self.link = None

    def forget_revoking(self) -> None:
        self.revoking = None


def people_panel(visit: Visit, people: list[PersonProgress]) -> None:
    listing, actions = st.columns([3, 2], gap="large")
    with listing:
        st.subheader("People", anchor=False)
        rows = [[person.name, person.access, f"{person.ratings:,}", f"{person.minutes:,.0f}"] for person in people]
        text_table(["Name", "Link", "Ratings", "Active minutes"], rows)
    with actions:
        steps = st.session_state.setdefault("people", _Steps())
        linked = [person.name for person in people if person.role]
        _invite_form(visit, steps, linked)
        _revoke_form(visit, steps, [name for name in linked if name != visit.person.name])


def _invite_form(visit: Visit, steps: _Steps, linked: list[str]) -> None:
    st.subheader("Invite", anchor=False)
    # New keys empty the form once a link is made. Were it emptied at the click, a second would send no name instead.
    with st.form("invite", border=False).container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", key=f"name-{steps.links_made}").strip()
        wanted = _Invitation(name, st.checkbox("As a lead", key=f"lead-{steps.links_made}"))
        submitted = st.form_submit_button("Make link")
    with showing_mistakes():
        # The second half of a double click sends the same name again, or the emptied form.
        is_repeat = steps.last is not None and (wanted == steps.last or not wanted.name)
        if submitted and not is_repeat:
            if fold(wanted.name) == fold(visit.person.name):
                raise UserError("That is your own name, and a new link would sign you out.")
            if spelled_as_stored(wanted.name, linked) is None:
                _make_link(visit, steps, wanted)
            steps.last, steps.link = wanted, None
        if steps.last and steps.link:
            st.text(f"Send this link to {steps.last.name} alone. Copy it now, because it cannot be looked up later.")
            st.code(steps.link, language=None, wrap_lines=True)
        elif steps.last:
            question = (
                f"{steps.last.name} already has a link. A new one ends it and signs them out. Their ratings stay."
            )
            if _confirmed(question, "Replace their link", cancel=steps.forget_invitation):
                _make_link(visit, steps, steps.last)


def _make_link(visit: Visit, steps: _Steps, wanted: _Invitation) -> None:
    address = st.context.url
    steps.last, steps.link = wanted, _reachable(visit.study.invite(wanted.name, lead=wanted.is_lead), address)
    steps.links_made += 1
    st.rerun()


def _reachable(link: str, address: str | None) -> str:
    """With no public address set, the one in the lead's own browser is the best guide to where the server is."""
    parts = urlsplit(link)
    return urljoin(address or link, parts.path) if parts.hostname == "127.0.0.1" else link


def _revoke_form(visit: Visit, steps: _Steps, names: list[str]) -> None:
    if not names:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Revoke a link", names, index=None, placeholder="Choose a person")
        if st.button("Revoke", disabled=name is None):
            steps.revoking = name
    if name is None or name != steps.revoking:
        return
    question = f"{name} is signed out at once, and needs a new link to come back. Their ratings stay."
    with showing_mistakes():
        if _confirmed(question, "Revoke their link", cancel=steps.forget_revoking):
            visit.study.revoke(name)
            steps.forget_revoking()
            if steps.last and fold(steps.last.name) == fold(name):
                steps.forget_invitation()
            st.rerun()


def _confirmed(question: str, action: str, *, cancel: Callable[[], None]) -> bool:
    with st.container(border=True):
        st.text(question)
        with st.container(horizontal=True):
            is_confirmed = st.button(action, type="primary")
            st.button("Cancel", key=f"cancel {action}", on_click=cancel)
    return is_confirmed
