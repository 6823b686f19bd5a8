"""Import tables or a tool's output, with a preview, or take an import back. Counts alone are no reveal."""

import streamlit as st

from reviewbench.domain.records import TABLE_KINDS
from reviewbench.domain.vocabulary import Role, Silence
from reviewbench.intake.batch import Batch
from reviewbench.intake.saved_output import read_saved_output
from reviewbench.intake.table_sources import read_export_archive
from reviewbench.intake.tables.export_archive import is_archive
from reviewbench.intake.tables.table_files import kinds_in, read_tables
from reviewbench.oversight.status import case_names
from reviewbench.support.bundled import bundled
from reviewbench.support.doors import Controls
from reviewbench.support.errors import UserError
from reviewbench.web.panels.imports_panel import imports_panel
from reviewbench.web.visit import require, showing_mistakes

SILENCES = {None: "Stop and ask", Silence.CLEAN: "It found nothing", Silence.MISSING: "It did not run"}
CONTROLS: Controls = {
    "author": "Comments by",
    "repetition": "Repetition",
    **{("silence", silence): SILENCES[silence] for silence in Silence},
}

visit = require(Role.LEAD)
# Streamlit may stop a run wherever it reads its own state, so what a step has done goes into a plain dict.
done = st.session_state.setdefault("upload", {"imports": 0})
# New keys empty the uploader, and ask about silence afresh, after an import.
imports = done["imports"]


def ask_for_tables() -> tuple[Batch | None, Silence | None]:
    label = "CSV, TSV, JSON, JSON Lines, xlsx, or the zip of a private export"
    files = st.file_uploader(label, accept_multiple_files=True, key=f"tables-{imports}")
    st.caption(f"Name each file, or each sheet of a workbook, after its kind: {', '.join(TABLE_KINDS)}.")
    if any(is_archive(file.name) for file in files):
        if len(files) > 1:
            raise UserError("A private export is a whole study. Upload its zip by itself.")
        return read_export_archive(files[0].getvalue(), files[0].name), None
    question = "Where an arm has no finding and no run on a case"
    silence = st.radio(question, SILENCES, format_func=SILENCES.__getitem__, horizontal=True, key=f"silence-{imports}")
    tables = []
    for file in files:
        if (kind := next(iter(kinds_in(file.name, file.getvalue())), None)) is None:
            st.text(file.name)
            kind = st.selectbox("What kind of table is it?", TABLE_KINDS, index=None, key=file.file_id)
        if kind:
            tables.append((kind, file.name, file.getvalue()))
    return read_tables(tables, every_sheet=True) if files and len(tables) == len(files) else None, silence


def ask_for_output() -> tuple[Batch | None, Silence | None]:
    file = st.file_uploader("SARIF, rdjson, or saved GitHub or GitLab comments", key=f"output-{imports}")
    with st.container(horizontal=True):
        arm = st.text_input("Arm")
        case = st.selectbox("Case", case_names(visit.store), index=None, accept_new_options=True)
        repetition = st.number_input(CONTROLS["repetition"], min_value=1, width=140)
        author = st.text_input(
            CONTROLS["author"], help="The bot's login, where the file holds several people's comments."
        )
    if not (file and arm and case):
        return None, None
    content, login = file.getvalue(), author or None
    batch = read_saved_output(visit.store, content, file.name, arm=arm, case=case, repetition=repetition, author=login)
    return batch, None


def offer_import(batch: Batch, silence: Silence | None) -> None:
    would_add = visit.study.import_batch(batch, silence=silence, preview=True).describe()
    st.subheader("Preview", anchor=False)
    st.write(f"This would add **{would_add}**." if would_add else "The study already has all of this.")
    for note in batch.notes:
        st.text(note)
    for warning in batch.warnings:
        with st.container(border=True):
            st.markdown(":orange[:material/warning: **Check this first**]")
            st.text(warning)
    if would_add and (batch.provenance or batch.ratings):
        st.write("An import that holds ratings or a private export cannot be taken back.")
    if would_add and st.button("Import anyway" if batch.warnings else "Import", type="primary"):
        added = visit.study.import_batch(batch, silence=silence)
        done.pop("taken_back", None)
        done.update(imported=added.describe(), imports=imports + 1)
        st.rerun()


st.header("Upload", anchor=False)
with st.container(width=860):
    with showing_mistakes(CONTROLS):
        asks = {"Tables": ask_for_tables, "A tool's output": ask_for_output}
        batch, silence = asks[st.radio("What do you have?", asks, horizontal=True)]()
        if batch:
            done.pop("imported", None)
            offer_import(batch, silence)
        elif imported := done.get("imported"):
            st.success(f"Imported {imported}.")
            st.page_link(
                bundled("pages") / "progress.py",
                label="Go to Progress for the next step",
                icon=":material/arrow_forward:",
            )
    imports_panel(visit, done)
