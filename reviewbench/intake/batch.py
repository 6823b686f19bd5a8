"""Records that enter a study together."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from reviewbench.domain.fields import Name, Ordinal, Timestamp
from reviewbench.domain.records import (
    Case,
    DefectCandidate,
    Exposed,
    Finding,
    MachineAnswer,
    Match,
    Rating,
    Record,
    Reference,
    ReviewScores,
    Run,
    SourceFile,
)
from reviewbench.domain.vocabulary import EventKind
from reviewbench.support.writing.phrases import counted


class LoggedEvent(BaseModel):
    """One line of the exported audit log."""

    at: Timestamp
    kind: EventKind
    actor: Name | None
    after_reveal: bool
    detail: dict[str, Any]


class LeftOutPassage(Record):
    """A part of a counted run's review that was not taken as a finding."""

    case: Name
    arm: Name
    repetition: Ordinal
    reason: Name
    text: str


@dataclass
class Provenance:
    protocol_text: str
    events: list[LoggedEvent]


@dataclass
class Batch:
    cases: list[Case] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    matches: list[Match] = field(default_factory=list)
    ratings: list[Rating] = field(default_factory=list)
    scores: list[ReviewScores] = field(default_factory=list)
    machine_answers: list[MachineAnswer] = field(default_factory=list)
    exposures: list[Exposed] = field(default_factory=list)
    source_files: list[SourceFile] = field(default_factory=list)
    left_out: list[LeftOutPassage] = field(default_factory=list)
    defect_candidates: list[DefectCandidate] = field(default_factory=list)
    repositories: dict[str, str] = field(default_factory=dict)
    """Each case's git repository on this machine. No table can set it, so an upload cannot open one to raters."""
    no_longer_picked: set[str] = field(default_factory=set)
    """Cases that were picked for a defect, and that an everyday choice has now drawn too. They take its kind."""
    provenance: Provenance | None = None
    """The protocol and audit log, where the batch is a private export."""
    notes: list[str] = field(default_factory=list)
    """What the reader left out, for the user to see."""
    warnings: list[str] = field(default_factory=list)
    """What loading it found that may be a mistake."""


_SINGULAR = {
    "cases": "case",
    "references": "reference",
    "runs": "run",
    "findings": "finding",
    "concerns": "concern",
    "matches": "match",
    "ratings": "rating",
    "scores": "score",
    "machine_answers": "machine answer",
}


@dataclass(frozen=True)
class Imported:
    added: Counter[str]
    """How many new records there are of each kind."""
    cases: list[str]
    """Those that the batch described, new or not."""
    notes: list[str]

    def describe(self) -> str:
        """Such as `2 cases, 1 run`. Empty if nothing was new."""
        return describe_counts(self.added)


def describe_counts(added: Mapping[str, int]) -> str:
    kinds = [(added.get(kind), one, kind.replace("_", " ")) for kind, one in _SINGULAR.items()]
    return ", ".join(counted(number, one, many) for number, one, many in kinds if number)
