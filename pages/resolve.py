"""Settle a disagreement with the other rater."""

from reviewbench.web.panels.component import mount
from reviewbench.web.visit import require

mount(require(), "resolve")
