"""Import tables or a tool's output, with a preview. It shows counts only, so it is not a reveal."""

import streamlit as st

from reviewbench.domain.records import TABLE_KINDS
from reviewbench.domain.vocabulary import Role, Silence
from reviewbench.intake.batch import Batch
from reviewbench.intake.saved_output import read_saved_output
from reviewbench.intake.tables.table_files import kind_of, read_tables
from reviewbench.oversight.status import case_names
from reviewbench.web.visit import require, showing_mistakes

SILENCES = {None: "Stop and ask", Silence.CLEAN: "It found nothing", Silence.MISSING: "It did not run"}

visit = require(Role.LEAD)
# A new key empties the uploader after an import.
imports = st.session_state.setdefault("imports", 0)


def ask_for_tables() -> tuple[Batch | None, Silence | None]:
    files = st.file_uploader("CSV, TSV, JSON, JSON Lines or xlsx", accept_multiple_files=True, key=f"tables-{imports}")
    st.caption("A file named after its kind needs no more: cases, references, runs, findings, matches or ratings.")
    tables = []
    for file in files:
        if (kind := kind_of(file.name)) is None:
            st.text(file.name)
            kind = st.selectbox("What kind of table is it?", TABLE_KINDS, index=None, key=file.file_id)
        if kind:
            tables.append((kind, file.name, file.getvalue()))
    question = "Where an arm has no finding and no run on a case"
    silence = st.radio(question, SILENCES, format_func=SILENCES.__getitem__, horizontal=True)
    return read_tables(tables) if files and len(tables) == len(files) else None, silence


def ask_for_output() -> tuple[Batch | None, Silence | None]:
    file = st.file_uploader("SARIF, rdjson, or saved GitHub or GitLab comments", key=f"output-{imports}")
    with st.container(horizontal=True):
        arm = st.text_input("Arm")
        case = st.selectbox("Case", case_names(visit.store), index=None, accept_new_options=True)
        repetition = st.number_input("Repetition", min_value=1, width=140)
        author = st.text_input("Comments by", help="The bot's login, where the file holds several people's comments.")
    if not (file and arm and case):
        return None, None
    content, login = file.getvalue(), author or None
    batch = read_saved_output(visit.store, content, file.name, arm=arm, case=case, repetition=repetition, author=login)
    return batch, None


st.header("Upload", anchor=False)
if imported := st.session_state.pop("imported", None):
    st.success(f"Imported {imported}.")
    st.page_link("pages/progress.py", label="Go to Progress for the next step", icon=":material/arrow_forward:")

with st.container(width=860), showing_mistakes():
    asks = {"Tables": ask_for_tables, "A tool's output": ask_for_output}
    batch, silence = asks[st.radio("What do you have?", asks, horizontal=True)]()
    if batch:
        would_add = visit.study.import_batch(batch, silence=silence, preview=True).describe()
        st.subheader("Preview", anchor=False)
        st.write(f"This would add **{would_add}**." if would_add else "The study already has all of this.")
        for note in batch.notes:
            st.text(note)
        if would_add and st.button("Import", type="primary"):
            added = visit.study.import_batch(batch, silence=silence)
            st.session_state.update(imported=added.describe(), imports=imports + 1)
            st.rerun()
