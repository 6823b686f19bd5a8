"""Blinded comparison of AI code reviewers."""

from reviewbench.study import Study
from reviewbench.support.errors import UserError

create = Study.create
open = Study.open
restore = Study.restore

__all__ = ["Study", "UserError", "create", "open", "restore"]
