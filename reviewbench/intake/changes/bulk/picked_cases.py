"""Cases that were picked for a defect. Left out of an everyday choice that draws them, they would bias its rates."""

from sqlalchemy import select

from reviewbench.domain.vocabulary import KNOWN_DEFECT
from reviewbench.intake.batch import Batch
from reviewbench.intake.changes.change import Change
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, references
from reviewbench.support.writing.phrases import counted

_FROZEN_ALREADY = {"title", "base", "head", "diff"}


def picked_cases(store: Store) -> dict[str, str]:
    """Their names, by head."""
    mined = select(references.c.case_id).where(references.c.fix_commit.is_not(None))
    query = select(cases.c.head, cases.c.name).where(cases.c.kind == KNOWN_DEFECT, cases.c.id.in_(mined))
    with store.read() as connection:
        return {row.head: row.name for row in connection.execute(query)}


def under_picked_name(change: Change, picked: dict[str, str]) -> Change:
    """The case stays as it was frozen, and gains only what the change adds, such as its pull request."""
    if (name := picked.get(change.values["head"])) is None:
        return change
    gained = {column: value for column, value in change.values.items() if column not in _FROZEN_ALREADY}
    return Change(change.source, gained | {"case": name}, repository=change.repository)


def make_everyday(batch: Batch, picked: dict[str, str]) -> None:
    """As if they had been drawn first, and their defects found later."""
    names = set(picked.values())
    batch.no_longer_picked = {case.case for case in batch.cases if case.case in names and case.kind != KNOWN_DEFECT}
    batch.cases = [case.model_copy(update={"clean": None}) if case.case in names else case for case in batch.cases]
    if batch.no_longer_picked:
        amount = counted(len(batch.no_longer_picked), "case")
        batch.notes.append(f"This choice includes {amount} of kind {KNOWN_DEFECT}, now counted as everyday.")
