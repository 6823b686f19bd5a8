"""Checks of simulated arms whose runs vary, through the real gate. The matcher is simulated too."""

import random
from collections import Counter
from typing import NamedTuple

from reviewbench.concerns.proposing.similarity import ComparedClaim
from reviewbench.domain.protocol.check_settings import CheckSettings
from reviewbench.regression.gate import rule_on
from reviewbench.regression.judged_cases import JudgedCase, KnownWording, Point, StoredRun, Worth
from reviewbench.regression.recognition import NewRun, NewWording, RerunCase

CLAIM = ComparedClaim("")


class World(NamedTuple):
    cases: int = 30
    repetitions: int = 1
    other_runs: int = 1
    """By other arms on each case. They add to what people have judged."""
    references: float = 0.6
    """The share of true defects that are references."""
    unsteadiness: float = 1
    """Each claim's chance of being raised is drawn from Beta(u, u). With a large u, every run tosses a coin."""
    missed: float = 0.1
    """How often the matcher recognises nothing in a known claim."""
    misfiled: float = 0.05
    """How often it takes a finding for any other of the case's claims."""
    kept: float = 1
    """The share of its true findings that the changed arm still makes."""
    serious: float = 0
    """The share of true defects that are serious."""


def outcomes(world, checks, settings=None, seed=0):
    chance = random.Random(seed)
    return Counter(
        rule_on([_case(world, number, chance) for number in range(world.cases)], 0, settings or CheckSettings()).outcome
        for _ in range(checks)
    )


def _case(world, number, chance):
    points = [
        Point(
            Worth.TRUE,
            CLAIM,
            chance.random() < world.references,
            bool(world.serious and chance.random() < world.serious),
        )
        for _ in range(chance.randint(0, 4))
    ]
    points += [Point(chance.choice([Worth.FALSE, Worth.TRIFLE]), CLAIM) for _ in range(chance.randint(0, 4))]
    odds = {point: chance.betavariate(world.unsteadiness, world.unsteadiness) for point in points}

    def review(kept=1):
        # A run has good and bad days, which move all its findings on a case together.
        form = chance.uniform(0.7, 1.3)
        return [p for p in points if chance.random() < min(odds[p] * form, 1) * (kept if p.worth is Worth.TRUE else 1)]

    stored = [review() for _ in range(world.repetitions + world.other_runs)]
    raised = Counter(point for run in stored for point in run)
    known = [point for point in points if point.is_reference or point in raised]

    def matched(point):
        luck = chance.random()
        if known and luck < world.misfiled:
            point = chance.choice(known)
        is_recognised = point in known and luck < 1 - world.missed
        return NewWording(None, CLAIM, KnownWording(CLAIM, frozenset([point])) if is_recognised else None)

    judged = JudgedCase(
        number,
        str(number),
        None,
        None,
        [StoredRun(None, frozenset(run), []) for run in stored[: world.repetitions]],
        raised_once=frozenset(point for point, runs in raised.items() if runs == 1 and not point.is_reference),
    )
    return RerunCase(judged, [NewRun(None, list(map(matched, review(world.kept)))) for _ in range(world.repetitions)])
