"""The sample's script: its changes, what each arm says of them, and what is true."""

import tomllib
from pathlib import Path
from typing import Any, Literal

from reviewbench.domain.protocol.base_settings import Settings
from reviewbench.domain.vocabulary import Category, Origin, Severity, Verdict
from reviewbench.support.bundled import bundled

SAMPLE = bundled("data") / "sample"
CHANGES = SAMPLE / "changes"


class SampleClaim(Settings):
    path: str
    at: str
    """Text that only the cited line holds."""
    line: int
    wordings: list[str]
    fix: str
    raised: dict[str, list[int]]
    """The repetitions in which each arm publishes it."""
    withheld: dict[str, list[int]] = {}
    """Those in which the arm's own verifier holds it back."""
    verdict: Verdict
    category: Category | None = None
    severity: Severity | None = None
    origin: Origin = Origin.INTRODUCED
    evidence: str
    reference: str | None = None
    """The planted defect that it describes."""
    rating: Literal["agreed", "disputed", "one short"] = "agreed"
    doubt: str | None = None
    """The evidence of the rater who disputes it."""


class SampleCase(Settings):
    case: str
    title: str
    kind: str
    family: str
    context: str
    contract: str
    clean: bool = False
    reproduce: str | None = None
    acceptable: str | None = None
    irrelevant: str | None = None
    files: dict[str, str]
    """The files that the change writes."""
    claims: list[SampleClaim]
    failed: dict[str, int] = {}
    """The repetition in which an arm fails."""
    matched: bool = True
    """False leaves the case for a newcomer to match."""

    def reference_of(self, claim: SampleClaim) -> str | None:
        planted = [each for each in self.claims if each.reference]
        return f"defect-{planted.index(claim) + 1}" if claim.reference else None


def read_cases() -> list[SampleCase]:
    cases: dict[str, SampleCase] = {}
    for path in sorted((SAMPLE / "cases").glob("*.toml")):
        values = read_toml(path)
        if "twin_of" in values:
            values |= _clean_twin(cases[values.pop("twin_of")], values.pop("repairs"))
        else:
            values["files"] = read_files(CHANGES / path.stem)
        for claim in values["claims"]:
            claim["line"] = _line_of(claim["at"], values["files"][claim["path"]])
        cases[path.stem] = SampleCase(case=path.stem, **values)
    return list(cases.values())


def read_toml(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))


def read_files(folder: Path) -> dict[str, str]:
    # Installing a wheel compiles the sample's Python files too.
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file() and path.suffix != ".pyc"]
    return {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in paths}


def _clean_twin(original: SampleCase, repairs: list[dict[str, str]]) -> dict[str, Any]:
    """The same change, described in the same words, without its defect."""
    files = dict(original.files)
    for repair in repairs:
        before, after = files[repair["path"]].split(repair["old"])
        files[repair["path"]] = before + repair["new"] + after
    described = original.model_dump(include={"title", "kind", "family", "context", "contract"})
    return described | {"files": files, "clean": True}


def _line_of(text: str, content: str) -> int:
    (number,) = (number for number, line in enumerate(content.splitlines(), 1) if text in line)
    return number
