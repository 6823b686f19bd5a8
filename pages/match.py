"""Confirm which wordings make one claim, and which claims describe the known defects."""

from reviewbench.web.panels.component import mount
from reviewbench.web.visit import require

mount(require(), "match")
