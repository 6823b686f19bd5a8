"""The study and the person behind the page that is being drawn."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import streamlit as st

from reviewbench.domain.vocabulary import Role
from reviewbench.rating.sign_in import Person
from reviewbench.store.study_store import Store
from reviewbench.study import Study
from reviewbench.support.doors import Controls, Door, entering
from reviewbench.support.errors import UserError
from reviewbench.web.sessions import signed_in
from reviewbench.web.sign_in_notice import DEAD_LINK

_COST_OF_REVEALING = (
    "**This study is not finished, and revealing now has a cost.** No interim look can be taken afterwards, and "
    "you can no longer rate blind. If the results could already adopt a reviewer and you then add cases, the next "
    "decision gets half the error rate, and needs about a fifth more cases."
)

_hosted: list[Store] = []


@dataclass(frozen=True)
class Visit:
    store: Store
    person: Person

    @property
    def study(self) -> Study:
        return Study(self.store, self.person.name, in_app=True)


def host(store: Store) -> None:
    """Streamlit runs pages with no arguments, so the process's one study is kept here."""
    _hosted[:] = [store]


def require(role: Role = Role.RATER) -> Visit:
    """Stop the page unless the visitor's link still works and has this role. A lead may do all that a rater does."""
    person = signed_in(_hosted[0], st.context.cookies) if _hosted else None
    if person is None:
        st.error(DEAD_LINK if _hosted else "Start the app with: reviewbench serve STUDY")
        st.stop()
    if role == Role.LEAD:
        if person.role != Role.LEAD:
            st.error("This page is for the study's leads.")
            st.stop()
        with showing_mistakes():
            _hosted[0].sync_protocol()
    return Visit(_hosted[0], person)


def require_reveal() -> Visit:
    """Stop the page unless the visitor is a lead who has chosen to see results by arm."""
    visit = require(Role.LEAD)
    if not visit.study.has_revealed():
        _offer_reveal(visit)
        st.stop()
    return visit


def _offer_reveal(visit: Visit) -> None:
    with st.container(border=True, width=720):
        st.subheader("Results are hidden until you reveal them", anchor=False)
        st.write(
            "This page shows which arm made which claim. The reveal is logged under your name and cannot be undone. "
            "Any rating, match or change to the protocol that you make afterwards is marked in the report."
        )
        if not visit.study.status().is_finished:
            st.warning(_COST_OF_REVEALING)
        st.write("If holdout cases are run later, you are asked again before you see them.")
        st.write("Progress and Agreement need no reveal.")
        if st.button("Reveal results by arm", type="primary"):
            visit.study.reveal()
            if visit.study.has_revealed():
                st.rerun()
            st.info("There is nothing to reveal yet, because no arm has run. Progress shows the next step.")


@contextmanager
def showing_mistakes(controls: Controls | None = None) -> Iterator[None]:
    """Show a user's mistake, and go on with the page. Its message may quote their text, so it is not Markdown."""
    try:
        with entering(Door.APP, controls):
            yield
    except UserError as error:
        with st.container(border=True):
            st.markdown(":red[:material/error: **Nothing was changed**]")
            st.text(str(error))
