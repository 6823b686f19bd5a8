"""A larger simulated study, fully rated, so that a newcomer can see a decision."""

import random
from itertools import cycle, product
from typing import NamedTuple

from reviewbench.concerns.dedup import deduplicate
from reviewbench.demo.recordings import InventedArm, account, invented_arms
from reviewbench.demo.sample import SampleCase, SampleClaim, read_cases
from reviewbench.demo.sample_repository import create_repository, frozen_cases
from reviewbench.demo.simulated_judgments import ratings_of
from reviewbench.domain.records import Finding, Match, Run
from reviewbench.domain.vocabulary import Severity, Verdict
from reviewbench.intake.batch import Batch
from reviewbench.intake.importing import import_batch
from reviewbench.store.study_store import Store

_CASES = 100
_SEED = 1


class _Copy(NamedTuple):
    name: str
    of: SampleCase


def fill_finished(store: Store) -> None:
    """Its cases are the sample's changes over again, each reviewed afresh by chance."""
    cases, repository, arms = read_cases(), store.folder / "repository", invented_arms()
    create_repository(repository, cases)
    frozen, batch, dice = frozen_cases(repository, cases), Batch(), random.Random(_SEED)
    for number, (case, stored) in zip(range(_CASES), cycle(zip(cases, frozen.cases, strict=True)), strict=False):
        copy = _Copy(f"pr-{201 + number}", case)
        renamed = {"case": copy.name}
        batch.cases.append(stored.model_copy(update=renamed | {"family": None, "reproduce": None}))
        batch.references += [each.model_copy(update=renamed) for each in frozen.references if each.case == case.case]
        batch.repositories[copy.name] = frozen.repositories[case.case]
        runs = list(product(arms, range(1, store.protocol.repetitions + 1)))
        batch.runs += [
            Run(case=copy.name, arm=arm.name, repetition=repetition, **account(arm, copy.name, repetition))
            for arm, repetition in runs
        ]
        for claim in case.claims:
            raising = [(arm, repetition) for arm, repetition in runs if dice.random() < _chance(arm, claim)]
            _add_claim(batch, copy, claim, raising)
    import_batch(store, batch)
    deduplicate(store)


def _chance(arm: InventedArm, claim: SampleClaim) -> float:
    if claim.verdict != Verdict.SUPPORTED:
        return arm.errs
    return arm.nags if claim.severity in (None, Severity.LOW) else arm.catches


def _add_claim(batch: Batch, copy: _Copy, claim: SampleClaim, raising: list[tuple[InventedArm, int]]) -> None:
    concern = f"claim-{copy.of.claims.index(claim) + 1}"
    names = [f"{copy.name}-{concern}-{number}" for number in range(1, len(raising) + 1)]
    place = {"case": copy.name, "concern": concern, "path": claim.path, "line": claim.line}
    for name, (arm, repetition), text in zip(names, raising, cycle(claim.wordings), strict=False):
        batch.findings.append(Finding(finding=name, arm=arm.name, repetition=repetition, text=text, **place))
        batch.matches.append(Match(finding=name, reference=copy.of.reference_of(claim)))
    if names:
        batch.ratings += ratings_of(names[0], claim, in_full=True)
