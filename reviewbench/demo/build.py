"""Freezes, runs, deduplicates, matches and rates the sample."""

import os
import shutil
from pathlib import Path

from reviewbench.concerns.dedup import deduplicate
from reviewbench.demo.recordings import write_recordings
from reviewbench.demo.sample import CHANGES, SAMPLE, read_cases
from reviewbench.demo.sample_repository import create_repository, frozen_cases
from reviewbench.demo.simulated_judgments import simulated_matching, simulated_ratings
from reviewbench.domain.vocabulary import RunStatus
from reviewbench.intake.importing import import_batch
from reviewbench.runner.run_plan import make_plan
from reviewbench.runner.running import Runner
from reviewbench.store.study_store import PROTOCOL_FILE, Study
from reviewbench.support.errors import UserError

_MOST_JOBS = 8


def build_sample(folder: Path) -> Study:
    """Build it in a new or empty folder. A build that fails leaves no half-made study to be served later."""
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty. Choose a new folder for the sample study.")
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    study = None
    try:
        for name in (PROTOCOL_FILE, "replay.py"):
            shutil.copyfile(SAMPLE / name, folder / name)
        study = Study.open(folder)
        _fill(study)
    except BaseException:
        if study:
            study.engine.dispose()
        _empty(folder)
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)
        raise
    return study


def _empty(folder: Path) -> None:
    for path in folder.iterdir():
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()


def _fill(study: Study) -> None:
    cases, repository = read_cases(), study.folder / "repository"
    shutil.copytree(CHANGES / "reproductions", study.folder / "reproductions")
    create_repository(repository, cases)
    import_batch(study, frozen_cases(repository, cases))

    script = write_recordings(study.folder / "recordings", cases, study.protocol.repetitions)
    _replay(study, failures=sum(len(case.failed) for case in cases))
    deduplicate(study)
    import_batch(study, simulated_matching(study, cases, script))
    import_batch(study, simulated_ratings(study, script))


def _replay(study: Study, failures: int) -> None:
    plan = make_plan(study)
    outcome = Runner(plan, jobs=min(_MOST_JOBS, 1 + (os.cpu_count() or 1))).run()
    if outcome.statuses[RunStatus.COMPLETED] != len(plan.slots) - failures:
        problem = outcome.stop or " ".join(outcome.problems.values())
        raise UserError(f"The sample's reviews could not be replayed: {problem}")
