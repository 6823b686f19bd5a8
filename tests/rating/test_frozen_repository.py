"""A rater sees the file that is meant, and is told when git cannot show it."""

import json
import shutil

import pytest

from reviewbench.intake.outputs.relative_paths import relocate
from reviewbench.intake.outputs.review import Claim, Review
from reviewbench.rating.code.case_overview import find_place
from reviewbench.support import limits
from reviewbench.support.errors import UserError
from reviewbench.support.git import Git
from tests.rating.viewing import Viewer, freeze
from tests.runner.support import Repository, rows
from tests.support import cli, finding

UNCHANGED = {"go.mod": "module root\n", "redis/health.go": "package redis\n", "a/notes.md": "Of a.\n"}
CHANGED = {"tools/go.mod": "module tools\n", "kafka/health.go": "package kafka\n", "notes.md": "Of the root.\n"}


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repo")


@pytest.fixture
def study(make_study, repository):
    repository.commit(UNCHANGED | {"huge.txt": "x" * 2 * limits.SOURCE_FILE_BYTES, "empty.py": ""})
    repository.commit(CHANGED)
    return freeze(make_study(), repository)


@pytest.mark.parametrize(
    ("cited", "shown", "text"),
    [
        ("go.mod", "go.mod", "module root"),
        ("b/go.mod", "go.mod", "module root"),
        ("/ci/repo/go.mod", "go.mod", "module root"),
        ("/ci/repo/tools/go.mod", "tools/go.mod", "module tools"),
        ("/ci/repo/redis/health.go", "redis/health.go", "package redis"),
        ("a/notes.md", "a/notes.md", "Of a."),
        ("health.go", "health.go", None),
        ("/ci/repo/mongo/health.go", "health.go", None),
    ],
)
def test_an_exact_path_wins_and_an_ambiguous_one_is_not_guessed(study, cited, shown, text):
    _, place = find_place(study, "c1", cited, 1, None, "RIGHT")
    assert (place.path, Viewer(study).text(place.path)) == (shown, text)


def test_a_search_hit_opens_its_own_file(study):
    viewer = Viewer(study)
    assert viewer.search("module root") == ["go.mod"]
    assert (viewer.text("go.mod", "diff"), viewer.text("go.mod", "base")) == (None, "module root")


def test_imported_paths_are_checked_against_the_whole_repository(study, add_tables, tmp_path):
    cited = ["go.mod", "health.go", "/ci/repo/redis/health.go"]
    (output := tmp_path / "out.json").write_text(json.dumps({"findings": [{"path": p, "text": p} for p in cited]}))
    cli("import", study.folder, output, "--arm", "beta", "--case", "c1")
    add_tables(study, findings=[finding("f1", path="a/notes.md"), finding("f2", path="b/go.mod")])
    stored = [row.path for row in rows(study, "findings")]
    assert stored == ["go.mod", "health.go", "redis/health.go", "a/notes.md", "go.mod"]


def test_a_commands_paths_are_checked_against_its_checkout(study, repository):
    review = Review([Claim(text="x", path=path) for path in ("go.mod", "health.go", "/sandbox/tools/go.mod")])
    relocate(review, set(CHANGED), str(repository.folder), repository.folder)
    assert [claim.path for claim in review.claims] == ["go.mod", "health.go", "tools/go.mod"]


def test_output_is_bounded_and_an_absent_file_gives_nothing(study, repository):
    assert Git(repository.folder).first_bytes(3, "cat-file", "blob", "HEAD:huge.txt") == b"xxx"
    viewer = Viewer(study)
    assert [viewer.text(path) for path in ("huge.txt", "absent.py", "redis", "empty.py")] == [None, None, None, ""]
    assert viewer.search("in no file") == []


@pytest.mark.parametrize("lost", ["HEAD", "HEAD:redis", "HEAD:redis/health.go", None])
def test_a_git_failure_is_said_and_the_diff_still_shows(study, repository, lost):
    if lost:
        name = repository.git("rev-parse", lost).strip()
        (repository.folder / ".git/objects" / name[:2] / name[2:]).unlink()
    else:
        shutil.rmtree(repository.folder / ".git")
    viewer = Viewer(study)
    for look in (lambda: viewer.search("package redis"), lambda: viewer.text("redis/health.go")):
        with pytest.raises(UserError, match="Git could not read") as failure:
            look()
        assert str(repository.folder) not in str(failure.value)
    assert "module tools" in viewer.text("tools/go.mod", "diff")
