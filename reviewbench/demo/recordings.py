"""What each invented reviewer prints on each run."""

import json
import random
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from reviewbench.demo.sample import SAMPLE, SampleCase, SampleClaim, read_toml
from reviewbench.domain.protocol.base_settings import Settings
from reviewbench.domain.vocabulary import Severity

Script = dict[tuple[str, str], SampleClaim]
"""The claim behind each finding, by case and text."""


class InventedArm(Settings):
    name: str
    seconds: float
    cost_usd: float
    labels: dict[Severity, str]
    style: str
    catches: float
    nags: float
    errs: float


def invented_arms() -> list[InventedArm]:
    return [InventedArm(name=name, **values) for name, values in read_toml(SAMPLE / "arms.toml").items()]


def write_recordings(folder: Path, cases: list[SampleCase], repetitions: int) -> Script:
    script: Script = {}
    for (turn, arm), case, repetition in product(enumerate(invented_arms()), cases, range(1, repetitions + 1)):
        said = list(_findings(arm, case, repetition, turn))
        script |= {(case.case, finding["text"]): claim for claim, finding in said}
        output = {"findings": [finding for _, finding in said], **account(arm, case.case, repetition)}
        if case.failed.get(arm.name) == repetition:
            output |= {"status": "failed", "error": "Simulated failure: the model's server answered 500."}
        path = folder / arm.name / f"{case.case}-{repetition}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(output, indent=2, ensure_ascii=False), encoding="utf-8")
    return script


def _findings(
    arm: InventedArm, case: SampleCase, repetition: int, turn: int
) -> Iterator[tuple[SampleClaim, dict[str, Any]]]:
    for claim in case.claims:
        is_withheld = repetition in claim.withheld.get(arm.name, [])
        if is_withheld or repetition in claim.raised.get(arm.name, []):
            wording = claim.wordings[(turn + repetition) % len(claim.wordings)]
            label = arm.labels[claim.severity or Severity.HIGH]
            text = arm.style.format(label=label, claim=wording, fix=claim.fix, path=claim.path, line=claim.line)
            finding: dict[str, Any] = {"text": text, "path": claim.path, "line": claim.line, "severity": label}
            if is_withheld:
                finding |= {"published": False, "verifier": "Could not be confirmed from the diff alone."}
            yield claim, finding


def account(arm: InventedArm, case: str, repetition: int) -> dict[str, Any]:
    """A case is harder or easier for every arm, and each run varies around that."""
    difficulty = random.Random(case).lognormvariate(0, 0.25)
    chance = random.Random(f"{case} {arm.name} {repetition}")
    return {
        "seconds": round(arm.seconds * difficulty * chance.lognormvariate(0, 0.15), 1),
        "cost_usd": round(arm.cost_usd * difficulty * chance.lognormvariate(0, 0.1), 4),
    }
