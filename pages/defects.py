"""Confirm the defects that were traced from a repository's fixes."""

from reviewbench.domain.vocabulary import Role
from reviewbench.web.panels.component import mount
from reviewbench.web.visit import require

mount(require(Role.LEAD), "defects")
