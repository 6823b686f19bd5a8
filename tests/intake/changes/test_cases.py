import json

import pytest

from reviewbench.domain.diff import parse_diff
from reviewbench.study import Study
from reviewbench.support import limits
from reviewbench.support.errors import UserError
from tests.runner.support import DIFF, Repository, rows, script_arm
from tests.support import cli, cli_error

LONG = "".join(f"line {n}\n" for n in range(20))
PATCH = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n one\n-two\n+three\n"


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repo")


@pytest.fixture
def study(make_study):
    return make_study()


def freeze(study, repository, *options, base="HEAD~", head="HEAD", run=cli):
    return run("case", study.folder, "--repo", repository.folder, f"--base={base}", "--head", head, *options)


def files_of(study):
    return {(file.side, file.path): file.content for file in rows(study, "source_files")}


def test_a_case_is_the_change_since_the_merge_base(study, repository):
    fork = repository.commit({"a.py": "1\n"})
    repository.git("checkout", "-qb", "topic")
    head = repository.commit({"a.py": "2\n"}, "Double it")
    repository.git("checkout", "-q", "main")
    repository.commit({"unrelated.py": "x\n"})
    freeze(study, repository, "--id", "007", base="main", head="topic")
    [case] = rows(study, "cases")
    assert (case.name, case.base, case.head, case.title) == ("007", fork, head, "Double it")
    assert case.repository == str(repository.folder.resolve())
    assert files_of(study) == {("left", "a.py"): "1\n", ("right", "a.py"): "2\n"}
    assert "Nothing new" in freeze(study, repository, "--id", "007", base="main", head="topic")
    assert "A case is frozen" in freeze(study, repository, "--id", "007", run=cli_error)


def test_renames_deletions_binaries_crlf_and_non_ascii_paths(study, repository):
    repository.commit({"old name.py": LONG, "gone.py": "bye\n", "logo.png": b"\0\1", "win.txt": "a\r\nb\r\n"})
    changes = {"old name.py": None, "é/主 x.py": LONG + "more\n", "gone.py": None, "logo.png": b"\0\2"}
    repository.commit(changes | {"win.txt": "a\r\nc\r\n", "latin.txt": b"caf\xe9\n", "empty": ""})
    freeze(study, repository)
    diff = rows(study, "cases")[0].diff
    assert {file.path: file.status for file in parse_diff(diff)} == {
        "é/主 x.py": "renamed",
        "gone.py": "deleted",
        "logo.png": "modified",
        "win.txt": "modified",
        "latin.txt": "added",
        "empty": "added",
    }
    assert "+c\r\n" in diff
    files = files_of(study)
    assert (files["left", "old name.py"], files["right", "é/主 x.py"]) == (LONG, LONG + "more\n")
    assert (files["left", "gone.py"], files["right", "win.txt"]) == ("bye\n", "a\r\nc\r\n")
    assert ("right", "logo.png") not in files


def test_git_settings_and_attributes_cannot_hide_or_reshape_the_diff(study, repository):
    repository.commit({"sub/a.lock": "1\n", ".gitattributes": "*.lock -diff\n"})
    repository.commit({"sub/a.lock": "2\n", "top.py": "x\n"})
    for name, value in (("diff.noprefix", "true"), ("color.ui", "always"), ("diff.relative", "true")):
        repository.git("config", name, value)
    cli("case", study.folder, "--repo", repository.folder / "sub", "--base", "HEAD~", "--head", "HEAD")
    diff = rows(study, "cases")[0].diff
    assert "+++ b/sub/a.lock\n@@ -1 +1 @@\n-1\n+2\n" in diff
    assert "+++ b/top.py" in diff


def test_a_shallow_clone_can_be_frozen_and_checked_out(make_study, repository, tmp_path):
    for number in range(4):
        repository.commit({"a": f"{number}\n"})
    repository.git("clone", "-q", "--depth=2", repository.folder.as_uri(), str(tmp_path / "shallow"))
    study = make_study(protocol="repetitions = 1\n" + script_arm("print(json.dumps({'findings': [open('a').read()]}))"))
    cli("case", study.folder, "--repo", tmp_path / "shallow", "--base", "HEAD~", "--head", "HEAD")
    cli("run", study.folder)
    assert [finding.text for finding in rows(study, "findings")] == ["3"]


def test_mistakes_are_named_and_change_nothing(study, repository, tmp_path):
    repository.commit({"a": "1\n"})
    repository.commit({"a": "2\n"})
    assert "no revision 'nope'" in freeze(study, repository, base="nope", run=cli_error)
    assert "no revision '--all'" in freeze(study, repository, base="--all", run=cli_error)
    assert "swapped" in freeze(study, repository, base="HEAD", head="HEAD~", run=cli_error)
    assert "not a git repository" in cli_error("case", study.folder, "--repo", tmp_path, "--base", "a", "--head", "b")
    assert "Give one of" in cli_error("case", study.folder, "--repo", repository.folder)
    assert rows(study, "cases") == []


def test_a_case_carries_its_documents_and_a_family_cannot_span_splits(study, tmp_path):
    (patch := tmp_path / "p.diff").write_text(PATCH)
    (contract := tmp_path / "contract.md").write_text("Must add up.")
    more = ["--contract", contract, "--reproduce", "pytest -k sum", "--family", "sums", "--clean"]
    cli("case", study.folder, "--patch", patch, *more, "--split", "tuning")
    [case] = rows(study, "cases")
    assert (case.name, case.contract, case.reproduce, case.clean) == ("p", "Must add up.", "pytest -k sum", True)
    refusal = cli_error("case", study.folder, "--patch", patch, "--id", "twin", *more, "--split", "holdout")
    assert "both tuning and holdout" in refusal


@pytest.mark.parametrize(
    "saved",
    [
        PATCH.encode(),
        f"{PATCH}\n  \n".encode(),
        PATCH.replace("\n", "\r\n").encode("utf-16"),
        PATCH.rstrip().encode("utf-8-sig"),
        f"From 1 Mon\nSubject: [PATCH] Plant a bug\n\n---\n a.py | 2 +-\n\n{PATCH}-- \n2.39.5\n\n".encode(),
    ],
)
def test_a_patch_is_the_same_however_it_was_saved(study, tmp_path, saved):
    (tmp_path / "p.patch").write_bytes(saved)
    cli("case", study.folder, "--patch", tmp_path / "p.patch")
    assert rows(study, "cases")[0].diff == PATCH


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Hello", "no unified diff"),
        (PATCH[:-7], "not a well-formed"),
        (PATCH + "+extra\n", "more lines than"),
        pytest.param(PATCH.replace("-1,2", f"-1,{'9' * 5000}"), "not a well-formed", id="huge count"),
        (PATCH.replace("\n", " \n"), "gained spaces"),
        (PATCH * 2, "more than once"),
    ],
)
def test_a_broken_patch_is_refused(study, tmp_path, text, cause):
    (tmp_path / "p.patch").write_text(text)
    assert cause in cli_error("case", study.folder, "--patch", tmp_path / "p.patch")


def test_a_patch_whose_lines_end_in_carriage_returns_is_the_same(study, tmp_path):
    (tmp_path / "p.patch").write_bytes(PATCH.replace("\n", "\r").encode())
    cli("case", study.folder, "--patch", tmp_path / "p.patch")
    assert rows(study, "cases")[0].diff == PATCH


def test_a_diff_past_the_limit_is_refused(study, repository, tmp_path, monkeypatch):
    repository.commit({"a.py": "one\n"})
    repository.commit({"a.py": "two\n"})
    (tmp_path / "p.patch").write_text(PATCH)
    monkeypatch.setattr(limits, "DIFF_CHARACTERS", 10)
    assert "limit" in cli_error("case", study.folder, "--patch", tmp_path / "p.patch")
    assert "limit" in cli_error("case", study.folder, "--repo", repository.folder, "--base", "HEAD~", "--head", "HEAD")
    assert not rows(study, "cases")


def test_a_patch_applied_to_a_repository_gives_arms_a_whole_checkout(make_study, repository, tmp_path):
    base = repository.commit({"a.py": "one\ntwo\n", "b.py": "other\n"})
    (patch := tmp_path / "p.patch").write_text(PATCH)
    arm = script_arm("print(json.dumps({'findings': [open('a.py').read() + open('b.py').read()]}))")
    study = make_study(protocol=f"repetitions = 1\n{arm}")
    arguments = ["case", study.folder, "--patch", patch, "--repo", repository.folder, "--base", "main"]
    cli(*arguments)
    assert "Nothing new" in cli(*arguments)
    cli("run", study.folder)
    assert rows(study, "findings")[0].text == "one\nthree\nother"
    assert (repository.git("rev-list", "--all").split(), repository.git("status", "-s")) == ([base], "")
    patch.write_text(PATCH.replace("two", "absent"))
    assert "does not apply to 'main'" in cli_error(*arguments)


def test_fixtures_flags_become_references_and_none_means_clean(study, tmp_path):
    flag = {"description": "Divides by zero", "file": "app.py", "line": 2, "severity": "High", "category": "logic"}
    miscounted = PATCH.replace("-1,2 +1,2", "-1,7 +1,1")
    (folder := tmp_path / "fixtures").mkdir()
    seeded = {"id": "bug", "title": "Seeded zero division", "diff": DIFF, "expected_flags": ["no guard", flag]}
    (folder / "a.json").write_text(json.dumps(seeded))
    (folder / "b.json").write_text(json.dumps([{"id": 2, "diff": miscounted, "expected_flags": []}]))
    assert "left out the category 'logic'" in cli("case", study.folder, "--fixtures", folder)
    frozen = [(case.name, case.clean, case.diff, case.title) for case in rows(study, "cases")]
    assert sorted(frozen) == [("2", True, PATCH, None), ("bug", False, DIFF, None)]
    references = [(row.text, row.path, row.line, row.severity) for row in rows(study, "case_references")]
    assert references == [("no guard", None, None, None), ("Divides by zero", "app.py", 2, "high")]


def test_one_bad_fixture_stops_them_all(study, tmp_path):
    good = {"id": "a", "diff": DIFF, "expected_flags": []}
    (file := tmp_path / "all.jsonl").write_text(f"{json.dumps(good)}\n{json.dumps({'id': 'b', 'diff': DIFF})}")
    assert "all.jsonl, line 2: a fixture needs 'expected_flags'" in cli_error("case", study.folder, "--fixtures", file)
    assert rows(study, "cases") == []


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"repo": "."}, 'repo="DIR"'),
        ({"fixtures": ".", "id": "one"}, "the id argument"),
        ({"repo": ".", "last": 1, "sample": 1}, 'sample="N"'),
        ({"repo": ".", "last": 1, "gold_review": "a.md"}, "the gold_review argument"),
    ],
)
def test_python_is_told_of_arguments_and_not_of_flags(make_study, options, named):
    with pytest.raises(UserError) as refusal:
        Study.open(make_study().folder).add_cases(**options)
    assert named in str(refusal.value) and "--" not in str(refusal.value)
