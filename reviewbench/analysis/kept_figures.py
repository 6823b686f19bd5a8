"""The study's report, kept until the study changes."""

import threading
from dataclasses import dataclass, field

from reviewbench.analysis.figures.counting import count
from reviewbench.analysis.figures.tally import Tally
from reviewbench.analysis.snapshot.snapshot_reading import read_snapshot
from reviewbench.analysis.study_report import MONTHLY_REVIEWS, Report, choose_baseline, report_of
from reviewbench.store.study_store import Store
from reviewbench.support.garbage_collector import collector_paused


@dataclass
class _Kept:
    revision: int
    tally: Tally
    reports: dict[tuple[str | None, int], Report] = field(default_factory=dict)


# A large study's figures take hundreds of megabytes. So one lead builds them at a time, and the old go first.
_building = threading.RLock()
_kept: dict[Store, _Kept] = {}


def current_report(store: Store, baseline: str | None = None, monthly_reviews: int = MONTHLY_REVIEWS) -> Report:
    with _building, collector_paused():
        kept = _current(store)
        asked = (choose_baseline(kept.tally.snapshot, baseline), monthly_reviews)
        if asked not in kept.reports:
            kept.reports.clear()
            kept.reports[asked] = report_of(kept.tally, *asked)
        return kept.reports[asked]


def current_tally(store: Store) -> Tally:
    return _current(store).tally


def _current(store: Store) -> _Kept:
    with _building, collector_paused():
        revision = store.revision
        if store not in _kept or _kept[store].revision != revision:
            _kept.clear()
            _kept[store] = _Kept(revision, count(read_snapshot(store)))
        return _kept[store]
