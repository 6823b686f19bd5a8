"""The sample's git repository, with a branch for each change."""

from pathlib import Path

from reviewbench.demo.sample import CHANGES, SampleCase, read_files
from reviewbench.intake.batch import Batch
from reviewbench.intake.changes.change import as_batch
from reviewbench.intake.changes.commit_range import read_repository
from reviewbench.support.git import new_repository

_TRUNK = "main"
_NOT_COLUMNS = {"files", "claims", "failed", "matched"}


def create_repository(folder: Path, cases: list[SampleCase]) -> None:
    commits = [_commit(_TRUNK, "Open the shop", read_files(CHANGES / "base"))]
    commits += [_commit(case.case, case.title, case.files, parent=_TRUNK) for case in cases]
    git = new_repository(folder)
    git.run("fast-import", "--quiet", send=b"".join(commits))
    git.run("checkout", "-q", _TRUNK)


def frozen_cases(folder: Path, cases: list[SampleCase]) -> Batch:
    changes = []
    for case in cases:
        change = read_repository(folder, _TRUNK, case.case)
        change.values |= case.model_dump(exclude=_NOT_COLUMNS)
        change.references = [
            {"reference": case.reference_of(claim), "text": claim.reference}
            | claim.model_dump(include={"category", "severity", "path", "line"})
            for claim in case.claims
            if claim.reference
        ]
        changes.append(change)
    return as_batch(changes)


def _commit(branch: str, message: str, files: dict[str, str], parent: str | None = None) -> bytes:
    """In the format of `git fast-import`. A fixed author and date give the same commit ids everywhere."""
    parts = [f"commit refs/heads/{branch}\ncommitter Sample <sample@example.com> 1767225600 +0000\n{_data(message)}"]
    parts += [f"from refs/heads/{parent}\n"] if parent else []
    parts += [f"M 100644 inline {path}\n{_data(content)}" for path, content in files.items()]
    return "".join(parts).encode()


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}\n"
