import pytest

from tests.mining.histories import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "shop")


@pytest.fixture
def study(make_study):
    return make_study(raters=1)
