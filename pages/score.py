"""Score whole reviews on the protocol's rubric."""

from reviewbench.rating.guidance import guidance
from reviewbench.rating.rubric.review_scoring import rubric_version
from reviewbench.web.panels.component import mount
from reviewbench.web.visit import require

visit = require()
mount(visit, "score", rubric=rubric_version(visit.store), **guidance(visit.store))
