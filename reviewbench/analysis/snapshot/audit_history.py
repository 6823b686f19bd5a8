"""What the audit log says about how far a study can be trusted."""

from collections.abc import Sequence
from itertools import pairwise

from reviewbench.analysis.snapshot.study_facts import Amendment, AuditHistory, Guess
from reviewbench.domain.vocabulary import EventKind, Split
from reviewbench.store.derived.look_record import logged_analyses
from reviewbench.store.engine.bulk_rows import AnyRow
from reviewbench.store.events import HANDOVER

_CHANGES = (EventKind.AMENDMENT, EventKind.RUNNER, EventKind.IMPORT)


def history_of(events: Sequence[AnyRow], ratings_set_aside: int) -> AuditHistory:
    def of_kind(kind: EventKind) -> list[AnyRow]:
        return [event for event in events if event.kind == kind]

    reasons = {event.detail.get("hash"): event.detail.get("reason") for event in of_kind(EventKind.AMENDMENT_REASON)}
    late = of_kind(EventKind.LATE_REFERENCES)
    return AuditHistory(
        amendments=tuple(
            Amendment(tuple(event.detail.get("changed", ())), event.after_reveal, reasons.get(event.detail.get("hash")))
            for event in of_kind(EventKind.AMENDMENT)
        ),
        matchings_after_reveal=sum(event.after_reveal for event in of_kind(EventKind.MATCHING)),
        flagged_cards=len({event.detail.get("finding") for event in of_kind(EventKind.CARD_FLAGGED)}),
        guesses=tuple(
            Guess(bool(event.detail.get("same")), bool(event.detail["guess"]))
            for event in of_kind(EventKind.BLINDING_GUESS)
            if event.detail.get("guess") is not None
        ),
        holdout_used=_changed_after_holdout_reveal(events)
        or any(event.detail.get("holdout_revealed") for event in of_kind(EventKind.REUSE)),
        ratings_set_aside=ratings_set_aside,
        analyses=logged_analyses(events),
        late_references=sum(event.detail.get("references", 0) for event in late),
        references_after_reveal=sum(event.detail.get("references", 0) for event in late if event.after_reveal),
    )


def _changed_after_holdout_reveal(events: Sequence[AnyRow]) -> bool:
    """Reading the same results twice teaches nothing new. Changing the study after reading them spends the holdout."""
    revealed = False
    for earlier, event in pairwise(events):
        revealed |= earlier.kind == EventKind.REVEAL and Split.HOLDOUT in earlier.detail.get("splits", ())
        restores = event.kind == EventKind.IMPORT and HANDOVER in earlier.detail
        if revealed and event.kind in _CHANGES and not restores:
            return True
    return False
