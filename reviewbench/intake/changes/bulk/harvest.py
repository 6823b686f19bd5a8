"""Takes changes until there are as many as were asked for."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import select

from reviewbench.intake.changes.bulk.selection import Selection
from reviewbench.intake.changes.bulk.skipping import Skip
from reviewbench.intake.changes.change import Change
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases
from reviewbench.support.errors import UserError
from reviewbench.support.writing.phrases import counted, joined


class FrozenCase(NamedTuple):
    """One that the study has already. It counts towards the number, and stays as it is."""

    name: str
    head: str | None
    url: str | None
    repository: str | None


Candidate = Change | FrozenCase | Skip


@dataclass
class Harvest:
    new: list[Change] = field(default_factory=list)
    known: list[FrozenCase] = field(default_factory=list)
    skipped: Counter[Skip] = field(default_factory=Counter)

    @property
    def size(self) -> int:
        return len(self.new) + len(self.known)

    def notes(self) -> list[str]:
        reasons = joined([f"{number:,} {skip.reason}" for skip, number in self.skipped.most_common()])
        return [f"Skipped {counted(self.skipped.total(), 'change')}: {reasons}."] if reasons else []


def frozen_cases(store: Store) -> list[FrozenCase]:
    with store.read() as connection:
        return [FrozenCase(*row) for row in connection.execute(select(*cases.c[FrozenCase._fields]))]


def gather(
    source: str, candidates: Iterable[Candidate], selection: Selection, on_progress: Callable[[int], None]
) -> Harvest:
    harvest = Harvest()
    for candidate in candidates:
        if isinstance(candidate, Skip):
            harvest.skipped[candidate] += 1
        elif isinstance(candidate, FrozenCase):
            harvest.known.append(candidate)
        else:
            harvest.new.append(candidate)
        on_progress(harvest.size)
        if harvest.size == selection.wanted:
            return harvest
    period = " in that period" if selection.since or selection.until else ""
    found = f"{source}: found {counted(harvest.size, 'change')}{period}, and you asked for {selection.wanted:,}."
    advice = [f"Ask for {harvest.size:,} or fewer."] if harvest.size else []
    raise UserError(" ".join([found, *harvest.notes(), "Nothing was frozen.", *advice]))
