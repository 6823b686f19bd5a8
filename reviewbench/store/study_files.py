"""Which files of a repository under review are the study's own, and so are kept from arms, raters and judges."""

import glob
from pathlib import Path


def study_files_in(repository: Path, study_folder: Path) -> list[str]:
    """As .gitignore patterns. A study that is kept in the repository may have been committed, references and all."""
    folder = study_folder.resolve()
    if not folder.is_relative_to(repository):
        return []
    inside = folder.relative_to(repository).as_posix()
    return ["/study.*", "/references.*"] if inside == "." else [f"/{glob.escape(inside)}/"]
