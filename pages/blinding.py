"""Guess whether two claims came from one reviewer."""

import streamlit as st

from reviewbench.rating.blinding_check import next_pair, record_guess
from reviewbench.support.writing.phrases import counted
from reviewbench.web.visit import require

GUESSES = (("Same reviewer", True, "1"), ("Different reviewers", False, "2"))

visit = require()
upcoming = next_pair(visit.store, visit.person)
# An answered pair stays until the rater asks for the next, so that a double click cannot answer one unread.
answered, given = st.session_state.get("answered pair", (None, None))
pair = answered or upcoming

with st.container(width=960):
    st.header("Did one reviewer write both?", anchor=False)
    if pair is None:
        st.write("Nothing to guess now. You may be asked about a few pairs of claims when you have no cards left.")
        st.stop()

    st.write(
        "Your guesses show how well the reviewers were hidden. They change no rating, and a hunch is enough. "
        "A guess cannot be changed."
    )
    for column, claim in zip(st.columns(2), pair.claims, strict=True):
        column.container(height=220).text(claim)
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, guess, shortcut in GUESSES:
            icon = ":material/check:" if guess == given else None
            if st.button(label, key=f"{pair.key}-{guess}", shortcut=shortcut, icon=icon, disabled=bool(answered)):
                if record_guess(visit.store, visit.person, pair.key, guess):
                    st.session_state["answered pair"] = (pair, guess)
                st.rerun()
        onward = "Next pair" if pair.remaining > 1 else "Finish"
        if st.button(onward, key=f"{pair.key}-next", shortcut="Enter", type="primary", disabled=not answered):
            st.session_state.pop("answered pair", None)
            st.rerun()
        left = f"{counted(upcoming.remaining if upcoming else 0, 'pair')} left"
        st.caption(f"✓ Saved. {left}" if answered else left)
