"""Score whole reviews on the protocol's rubric."""

from reviewbench.web.component import mount
from reviewbench.web.visit import require

visit = require()
if rubric := visit.study.protocol.rubric:
    mount(visit, "score", criteria=list(rubric.criteria.items()), scale=rubric.scale)
