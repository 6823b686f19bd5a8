"""How often the leaderboard's ranges hold every arm's true place at once: `python -m tests.benchmarks.leaderboard`."""

import numpy as np
from scipy.special import expit

from reviewbench.analysis.figures.counting import count
from reviewbench.analysis.snapshot.study_facts import (
    CaseFacts,
    ConcernFacts,
    FindingFacts,
    ProtocolFacts,
    ReferenceFacts,
    RunFacts,
    Snapshot,
)
from reviewbench.analysis.study_report import report_of

STUDIES = 200
FIELDS = {
    "2 arms, all but equal": np.array([0, 1e-6]),
    "12 arms, all but equal": np.arange(12) * 1e-6,
    "12 arms, evenly spread": np.linspace(-1.5, 1, 12),
}


def simulated(rng, skills, cases):
    """Each case has a difficulty, each of its references a visibility, and each arm its own luck with the case."""
    snapshot = Snapshot(ProtocolFacts(), [CaseFacts(f"case-{at}") for at in range(cases)], [], [], [], [], [], {})
    for case in range(cases):
        first, visibility = len(snapshot.references), rng.normal(rng.normal(0, 0.8), 0.8, 1 + rng.poisson(1.5))
        for at in range(first, first + len(visibility)):
            snapshot.references.append(ReferenceFacts(case, f"reference-{at}"))
            snapshot.concerns.append(ConcernFacts(case, f"concern-{at}", "supported", references=(at,)))
        for arm, skill in enumerate(skills):
            caught = np.flatnonzero(rng.random(len(visibility)) < expit(rng.normal(skill, 0.4) + visibility))
            snapshot.findings.extend(FindingFacts(len(snapshot.runs), first + at) for at in caught.tolist())
            snapshot.runs.append(RunFacts(case, f"{arm:02}", 1, "completed"))
    return count(snapshot)


def covered(rng, skills, cases, studies):
    boards = (report_of(simulated(rng, skills, cases), None, 1).leaderboard for _ in range(studies))
    return np.mean(
        [all(each.best_place <= len(skills) - int(each.arm) <= each.worst_place for each in board) for board in boards]
    )


if __name__ == "__main__":
    rng = np.random.default_rng(1)
    print("| Field | 10 cases | 40 cases |\n|---|---|---|")
    for name, skills in FIELDS.items():
        cells = " | ".join(f"{covered(rng, skills, cases, STUDIES):.1%}" for cases in (10, 40))
        print(f"| {name} | {cells} |", flush=True)
