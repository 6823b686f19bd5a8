"""Freezes, runs, deduplicates, matches and rates the sample."""

import os
import shutil
from pathlib import Path

from reviewbench.concerns.dedup import deduplicate
from reviewbench.demo.finished import fill_finished
from reviewbench.demo.recordings import write_recordings
from reviewbench.demo.sample import CHANGES, SAMPLE, read_cases
from reviewbench.demo.sample_repository import create_repository, frozen_cases
from reviewbench.demo.simulated_judgments import simulated_matching, simulated_ratings
from reviewbench.domain.vocabulary import RunStatus
from reviewbench.intake.importing import import_batch
from reviewbench.runner.dispatch.running import Runner
from reviewbench.runner.run_plan import make_plan
from reviewbench.store.study_folder import PROTOCOL_FILE
from reviewbench.store.study_store import Store
from reviewbench.support.errors import UserError

_MOST_JOBS = 8


def build_sample(folder: Path, *, finished: bool = False) -> Store:
    """Build it in a new or empty folder. A build that fails leaves no half-made study to be served later."""
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty. Choose a new folder for the sample study.")
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    store = None
    try:
        shutil.copyfile(SAMPLE / ("finished.toml" if finished else PROTOCOL_FILE), folder / PROTOCOL_FILE)
        store = Store.open(folder)
        (fill_finished if finished else _fill)(store)
    except BaseException:
        if store:
            store.engine.dispose()
        _empty(folder)
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)
        raise
    return store


def _empty(folder: Path) -> None:
    for path in folder.iterdir():
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()


def _fill(store: Store) -> None:
    cases, repository = read_cases(), store.folder / "repository"
    shutil.copyfile(SAMPLE / "replay.py", store.folder / "replay.py")
    shutil.copytree(CHANGES / "reproductions", store.folder / "reproductions")
    create_repository(repository, cases)
    import_batch(store, frozen_cases(repository, cases))

    script = write_recordings(store.folder / "recordings", cases, store.protocol.repetitions)
    _replay(store, failures=sum(len(case.failed) for case in cases))
    deduplicate(store)
    import_batch(store, simulated_matching(store, cases, script))
    import_batch(store, simulated_ratings(store, script))


def _replay(store: Store, failures: int) -> None:
    plan = make_plan(store)
    outcome = Runner(plan, jobs=min(_MOST_JOBS, 1 + (os.cpu_count() or 1))).run()
    if outcome.statuses[RunStatus.COMPLETED] != len(plan.slots) - failures:
        problem = outcome.stop or " ".join(outcome.problems.values())
        raise UserError(f"The sample's reviews could not be replayed: {problem}")
