"""Moves the merge threshold toward what this study's matchers have confirmed and split."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection, exists, select

from reviewbench.concerns.proposing.proposals import MOST_COMPARED, THRESHOLD, PlacedWording, cluster
from reviewbench.concerns.proposing.similarity import ComparedClaim
from reviewbench.domain.vocabulary import EventKind
from reviewbench.store.derived.current_state import IS_LIVE
from reviewbench.store.tables import cases, events, findings, placements

_MOST_CASES = 50
_CANDIDATES = (THRESHOLD, 0.2, 0.27, 0.17, 0.14, 0.32, 0.4, 0.5, 0.6)
_DOUBT = 10
"""Another threshold must get this many more pairs right than the default does."""


def read_matched_cases(connection: Connection) -> list[list[PlacedWording]]:
    """The confirmed wordings of cases on which a matcher has confirmed or moved some."""
    moved = (
        select(findings.c.case_id)
        .select_from(events.join(placements).join(findings))
        .where(events.c.kind == EventKind.MATCHING)
    )
    if not connection.scalar(select(exists().where(events.c.kind == EventKind.MATCHING))):
        return []
    chosen = select(cases.c.id).where(cases.c.id.in_(moved)).order_by(cases.c.position).limit(_MOST_CASES)
    query = select(*findings.c["case_id", "wording", "concern_id", "neutral_text", "path", "line", "end_line"]).where(
        IS_LIVE, findings.c.confirmed, findings.c.blinded, findings.c.case_id.in_(connection.scalars(chosen).all())
    )
    by_case: dict[int, dict[str, PlacedWording]] = defaultdict(dict)
    for case_id, key, concern_id, *claim in connection.execute(query):
        by_case[case_id][key] = PlacedWording(ComparedClaim(*claim), key, concern_id)
    return [[wordings[key] for key in sorted(wordings)][:MOST_COMPARED] for wordings in by_case.values()]


def learn_threshold(matched_cases: Sequence[Sequence[PlacedWording]]) -> float:
    """The threshold that would have grouped the fewest pairs otherwise than the matchers did."""
    mistakes = np.array([0] + [_DOUBT] * (len(_CANDIDATES) - 1))
    for wordings in matched_cases:
        if len(wordings) < 2:
            continue
        held = np.array([wording.concern_id for wording in wordings])
        groupings, _ = cluster([wording._replace(concern_id=None) for wording in wordings], _CANDIDATES)
        for number, proposed in enumerate(groupings):
            mistakes[number] += ((proposed == proposed[:, None]) != (held == held[:, None])).sum() // 2
    return _CANDIDATES[int(mistakes.argmin())]
