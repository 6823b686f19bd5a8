"""Judge one claim at a time against the code."""

from reviewbench.rating.guidance import guidance
from reviewbench.web.panels.component import mount
from reviewbench.web.visit import require

visit = require()
mount(visit, "rate", **guidance(visit.store))
