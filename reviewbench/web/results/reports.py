"""The study's report, kept until the study changes."""

from functools import lru_cache

from reviewbench.analysis.agreement import Agreement, agreement
from reviewbench.analysis.counting import count
from reviewbench.analysis.reading import read_snapshot
from reviewbench.analysis.report import MONTHLY_REVIEWS, Report, choose_baseline, report_of
from reviewbench.analysis.tally import Tally
from reviewbench.intake.loading.collector import collector_paused
from reviewbench.store.study import Study


def current_report(study: Study, baseline: str | None = None, monthly_reviews: int = MONTHLY_REVIEWS) -> Report:
    revision = study.revision
    return _report(study, revision, choose_baseline(_tally(study, revision).snapshot, baseline), monthly_reviews)


def current_agreement(study: Study) -> Agreement:
    return agreement(_tally(study, study.revision))


def current_arms(study: Study) -> list[str]:
    return _tally(study, study.revision).arms


@lru_cache(maxsize=1)
@collector_paused()
def _tally(study: Study, revision: int) -> Tally:
    return count(read_snapshot(study))


@lru_cache(maxsize=2)
@collector_paused()
def _report(study: Study, revision: int, baseline: str | None, monthly_reviews: int) -> Report:
    return report_of(_tally(study, revision), baseline, monthly_reviews)
