"""Guess whether two claims came from one reviewer."""

import streamlit as st

from reviewbench.rating.blinding_check import next_pair, record_guess
from reviewbench.support.phrases import counted
from reviewbench.web.visit import require

visit = require()
pair = next_pair(visit.store, visit.person)

st.header("Did one reviewer write both?", anchor=False)
if pair is None:
    st.write("Nothing to guess now. Once your rating is done, a few pairs of claims may appear here.")
    st.stop()

st.write("Your guesses show how well the reviewers were hidden. They change no rating, and a hunch is enough.")
for column, claim in zip(st.columns(2, border=True), pair.claims, strict=True):
    column.text(claim)
with st.container(horizontal=True, vertical_alignment="center"):
    for label, guess, shortcut in (("Same reviewer", True, "1"), ("Different reviewers", False, "2")):
        arguments = (visit.store, visit.person, pair.key, guess)
        st.button(label, key=f"{pair.key}-{guess}", shortcut=shortcut, on_click=record_guess, args=arguments)
    st.caption(f"{counted(pair.remaining, 'pair')} left")
