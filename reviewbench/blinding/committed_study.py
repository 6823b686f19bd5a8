"""Takes a study that was committed to the repository under review out of a case's code."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from reviewbench.domain.diff import FileDiff, changed_paths, files_of_stored_diff
from reviewbench.intake.changes.diff_cutting import file_sections
from reviewbench.intake.changes.patch import original_of
from reviewbench.store.study_files import StudyFiles


class ShownCode(NamedTuple):
    diff: str
    files: dict[str, FileDiff]
    hidden: set[str]
    """The changed files that the diff no longer has."""
    study_files: StudyFiles


@lru_cache(maxsize=32)
def without_study(diff: str, repository: str | None, base: str | None, head: str | None) -> ShownCode:
    files = files_of_stored_diff(diff)
    study_files = StudyFiles(
        files,
        Path(repository) if repository else None,
        [commit for commit in (head, base) if commit],
        original_of(repository) if repository else None,
    )
    if hidden := study_files.in_change():
        sections = file_sections(diff)
        diff = "".join(each for each in sections if hidden.isdisjoint(changed_paths(files_of_stored_diff(each))))
    return ShownCode(diff, {file.path: file for file in files if file.path not in hidden}, hidden, study_files)
