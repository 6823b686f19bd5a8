"""Score whole reviews on the protocol's rubric."""

from reviewbench.rating.guidance import guidance
from reviewbench.web.panels.component import mount
from reviewbench.web.visit import require

visit = require()
mount(visit, "score", **guidance(visit.store))
