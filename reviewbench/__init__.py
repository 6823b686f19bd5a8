"""Blinded comparison of AI code reviewers."""

from pathlib import Path

from reviewbench.study import Study
from reviewbench.support.errors import UserError
from reviewbench.support.files import user_path

__all__ = ["Study", "UserError", "create", "open", "restore"]


def create(folder: str | Path, raters: int = 2) -> Study:
    """Start a study: a folder with a commented study.toml."""
    return Study.create(_anchored(folder), raters)


def open(folder: str | Path, lead: str | None = None, *, as_stored: bool = False) -> Study:
    """Open a study. Steps are logged against `lead`, and without one a reveal counts against every lead.

    `as_stored` leaves study.toml unread, so that an edit which `check` is to try is not logged as an amendment.
    """
    return Study.open(_anchored(folder), lead, as_stored=as_stored)


def restore(backup: str | Path, folder: str | Path) -> Study:
    """Make a new study folder from a backup."""
    return Study.restore(backup, _anchored(folder))


def _anchored(folder: str | Path) -> Path:
    """A notebook may change its directory while the study is open. A command never does, and shows paths as typed."""
    return user_path(folder).absolute()
