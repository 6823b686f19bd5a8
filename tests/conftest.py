import itertools

import pytest
from hypothesis import HealthCheck, settings

from reviewbench.store.study_store import Store
from tests.support import cli, write_tables

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def make_study(tmp_path):
    """Start a study, optionally with more of study.toml, and import the given tables into it."""
    numbers = itertools.count(1)
    studies = []

    def make(raters=2, protocol="", **tables):
        folder = tmp_path / f"study-{next(numbers)}"
        folder.mkdir()
        (folder / "study.toml").write_text(f"raters = {raters}\n{protocol}", encoding="utf-8")
        studies.append(Store.open(folder))
        if tables:
            cli("import", folder, write_tables(folder.with_name(f"{folder.name}-tables"), **tables))
        return studies[-1]

    yield make
    for study in studies:
        study.engine.dispose()


@pytest.fixture
def add_tables(tmp_path):
    """Import more tables into a study."""
    numbers = itertools.count(1)

    def add(study, *options, run=cli, **tables):
        return run("import", study.folder, write_tables(tmp_path / f"added-{next(numbers)}", **tables), *options)

    return add
