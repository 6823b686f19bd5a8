"""Patches as git really writes them."""

import json
import random
import subprocess

import pytest

from reviewbench.domain.diff import parse_diff
from reviewbench.intake.changes.commit_range import read_repository
from reviewbench.intake.changes.patch import apply_patch, read_patch
from reviewbench.support.errors import UserError
from tests.runner.support import Repository, rows
from tests.support import cli

LONG = "".join(f"line {number}\n" for number in range(30))
BASE = {"shop/my cart.py": LONG, "b/gone.py": "bye\n", "old.py": LONG.upper(), "query.sql": "-- one\n- \nend\n"}
CHANGE = {
    "shop/my cart.py": LONG.replace("line 4\n", "four\n").replace("line 20\n", "line 20\nmore\n"),
    "plan b/new.py": "new\n",
    "plan b/empty": "",
    'b/say "é".txt': "hello\n",
    "b/gone.py": None,
    "old.py": None,
    "plan b/moved.py": LONG.upper() + "END\n",
    "query.sql": "++ one\nend\n",
}
STATUSES = {
    "shop/my cart.py": "modified",
    "plan b/new.py": "added",
    "plan b/empty": "added",
    'b/say "é".txt': "added",
    "b/gone.py": "deleted",
    "plan b/moved.py": "renamed",
    "query.sql": "modified",
}


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repo")


def saved(repository, *arguments):
    path = repository.folder.parent / "change.patch"
    path.write_bytes(subprocess.check_output(["git", "-C", repository.folder, *arguments]))
    return path


def statuses(change):
    return {file.path: file.status for file in parse_diff(change.values["diff"])}


def assert_applies_as_committed(path, repository, base):
    applied = apply_patch(path, repository.folder, base, repository.folder.parent / "copies")
    assert applied.values["diff"] == read_repository(repository.folder, base, "HEAD").values["diff"]


@pytest.mark.parametrize(
    "command",
    [
        "diff HEAD~",
        "diff HEAD~ -U0",
        "diff HEAD~ --no-prefix",
        "diff HEAD~ --src-prefix=before/ --dst-prefix=after/",
        "-c diff.mnemonicPrefix=true diff HEAD~",
        "show",
        "format-patch --stdout -1 -U0",
        "format-patch --stdout -1 --no-signature --base=HEAD~",
        "format-patch --stdout -1 --signature=Regards,\n-Team\n+more",
    ],
)
def test_every_way_to_write_a_change_freezes_the_same_files(repository, command):
    base = repository.commit(BASE)
    repository.commit(CHANGE, "Plant a bug\n\n--- a/quoted.py\n+++ b/quoted.py\n@@ -1 +1 @@\n-a\n+b")
    assert statuses(read_repository(repository.folder, base, "HEAD")) == STATUSES
    path = saved(repository, *command.split(" "))
    change = read_patch(path)
    assert statuses(change) == STATUSES
    assert not any(word in change.values["diff"] for word in ("Plant", "Regards", "base-commit", "after/", " w/"))
    assert_applies_as_committed(path, repository, base)


def test_a_finding_stays_in_scope_under_mnemonic_prefixes(make_study, repository, tmp_path):
    repository.commit({"shop/cart.py": "one\n"})
    (repository.folder / "shop/cart.py").write_text("two\n")
    study = make_study()
    cli("case", study.folder, "--patch", saved(repository, "-c", "diff.mnemonicPrefix=true", "diff"))
    (tmp_path / "answer.json").write_text(
        json.dumps({"findings": [{"text": "Odd", "path": "shop/cart.py", "line": 1}]})
    )
    cli("import", study.folder, tmp_path / "answer.json", "--arm", "alpha", "--case", "change")
    assert [(each.path, each.line) for each in rows(study, "findings")] == [("shop/cart.py", 1)]
    assert "+++ b/shop/cart.py" in rows(study, "cases")[0].diff


def test_the_two_folders_of_a_plain_diff_are_prefixes():
    [file] = parse_diff("--- orig/src/a.py\t2020-01-01\n+++ work/src/a.py\t2020-01-02\n@@ -1 +1 @@\n-a\n+b\n")
    assert (file.path, file.status) == ("src/a.py", "modified")


def test_latin_1_content_freezes_as_it_does_from_git(repository):
    base = repository.commit({"a.txt": b"caf\xe9\nold\n"})
    repository.commit({"a.txt": b"caf\xe9\nna\xefve\n"})
    path = saved(repository, "diff", base)
    change = read_patch(path)
    assert change.values["diff"] == read_repository(repository.folder, base, "HEAD").values["diff"]
    assert "not UTF-8" in change.notes[0]
    assert_applies_as_committed(path, repository, base)


def test_a_series_is_the_sum_of_its_patches(repository, tmp_path):
    base = repository.commit(BASE)
    repository.commit({"plan b/new.py": "draft\n", "passing.py": "x\n", "old.py": LONG.upper() + "END\n"}, "Secret 1")
    repository.commit({"query.sql": "end\n", "shop/my cart.py": LONG.replace("line 4\n", "vier\n")}, "Secret 2")
    repository.commit(CHANGE | {"passing.py": None}, "Secret 3")
    repository.git("format-patch", "--cover-letter", "-o", str(tmp_path / "series"), base)
    for path in (tmp_path / "series", saved(repository, "format-patch", "--stdout", base)):
        change = read_patch(path)
        assert statuses(change) == STATUSES
        assert not any(word in change.values["diff"] for word in ("Secret", "draft", "vier"))
        assert change.files["right", "plan b/new.py"] == "new\n"
        assert_applies_as_committed(path, repository, base)
    with pytest.raises(UserError, match="more than once"):
        read_patch(saved(repository, "log", "-p", "-U0", f"{base}.."))


@pytest.mark.parametrize("seed", range(9))
def test_a_joined_series_turns_the_base_into_the_head(repository, seed):
    chance, lines = random.Random(seed), LONG.splitlines()
    base = repository.commit({"a.py": LONG})
    for step in range(4):
        for edit in range(3):
            at = chance.randrange(len(lines) + 1)
            lines[at : at + chance.randrange(3)] = [f"new {step} {edit}", "", "- "][: chance.randrange(edit == 0, 4)]
        repository.commit({"a.py": "\n".join(lines) + chance.choice(["\n", ""])})
    path = saved(repository, "format-patch", "--stdout", f"-U{(0, 1, 3)[seed % 3]}", base)
    assert_applies_as_committed(path, repository, base)
    path.write_text(read_patch(path).values["diff"])
    head = (repository.folder / "a.py").read_text()
    repository.git("checkout", "-q", base)
    repository.git("apply", "--unidiff-zero", "--whitespace=nowarn", str(path))
    assert (repository.folder / "a.py").read_text() == head


def test_a_revision_beyond_a_shallow_clone_gets_a_hint(repository, tmp_path):
    for number in range(2):
        repository.commit({"a": f"{number}\n"})
    repository.git("clone", "-q", "--depth=1", repository.folder.as_uri(), str(tmp_path / "shallow"))
    with pytest.raises(UserError, match=r"shallow clone\. Run: git fetch --unshallow"):
        read_repository(tmp_path / "shallow", "HEAD~", "HEAD")


@pytest.mark.parametrize(
    "command", ["diff HEAD~", "show --stat -p", "diff HEAD~ --color-moved --ws-error-highlight=all"]
)
def test_a_coloured_diff_gives_the_same_case_as_a_plain_one(repository, command):
    base = repository.commit(BASE | {"dos.txt": "a\r\nb\r\n"})
    repository.commit(CHANGE | {"dos.txt": "a\r\nc\r\n", "blanks.py": " \tx = 1  \n  \nno end\n\n\nreally"})
    plain = read_patch(saved(repository, *command.split()))
    path = saved(repository, *command.split(), "--color=always")
    assert b"\x1b[" in path.read_bytes()
    assert read_patch(path) == plain
    assert_applies_as_committed(path, repository, base)


@pytest.mark.parametrize("line", ["say \x1b[31mred\x1b[m now\n", "\x1b[31mred\x1b[0m\n"])
def test_a_files_own_colour_codes_are_never_dropped(repository, line):
    repository.commit(BASE)
    repository.commit({"screen.txt": line})
    assert line in read_patch(saved(repository, "diff", "HEAD~")).values["diff"]
    with pytest.raises(UserError, match="without colour"):
        read_patch(saved(repository, "diff", "HEAD~", "--color=always"))
