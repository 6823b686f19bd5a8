"""Records that enter a study together."""

from dataclasses import dataclass, field

from reviewbench.domain.records import (
    Case,
    Exposed,
    Finding,
    MachineAnswer,
    Match,
    Rating,
    Reference,
    ReviewScores,
    Run,
    SourceFile,
)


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
    repositories: dict[str, str] = field(default_factory=dict)
    """Each case's git repository on this machine. No table can set it, so an upload cannot open one to raters."""
    notes: list[str] = field(default_factory=list)
    """What the reader left out, for the user to see."""
