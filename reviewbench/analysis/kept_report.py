"""The report that the app's pages share, kept until the study changes."""

from reviewbench.analysis.figures.kept_tally import building, current_tally
from reviewbench.analysis.study_report import Report, report_of
from reviewbench.store.study_store import Store
from reviewbench.support.garbage_collector import collector_paused

_kept: dict[tuple[Store, int, str | None, int], Report] = {}


def current_report(store: Store, baseline: str | None, monthly_reviews: int) -> Report:
    with building, collector_paused():
        asked = (store, store.revision, baseline, monthly_reviews)
        if asked not in _kept:
            _kept.clear()
            _kept[asked] = report_of(current_tally(store), baseline, monthly_reviews)
        return _kept[asked]
