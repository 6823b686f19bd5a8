"""Judge one claim at a time against the code."""

from reviewbench.web.component import mount
from reviewbench.web.visit import require

visit = require()
mount(visit, "rate", guidelines=visit.study.protocol.rating.guidelines)
