import random
import subprocess

import pytest

from reviewbench.mining import line_tracing
from reviewbench.mining.code_lines import Suspect, is_product_code
from reviewbench.mining.commit_log import read_log
from reviewbench.mining.fix_messages import Signal, Statement, fix_signal, statements
from reviewbench.study import Study
from reviewbench.support.git import Git
from tests.mining.histories import FAULTY, MEAN, START, Project
from tests.support import cli, cli_error


def blamed(candidates):
    return [(each["introduced"], each["confidence"]) for each in candidates]


def test_a_fix_is_traced_to_the_line_as_it_was_written(project, study):
    culprit = project.with_mean()
    project.commit("Add a header", {"cart.py": f"TAX = 2\n\n\n{MEAN}"})
    fix = project.fix_mean("Fix the crash on an empty cart (#9)")
    text = "A later fix says: Fix the crash on an empty cart"
    expected = {"fix": fix, "introduced": culprit, "confidence": "likely", "path": "cart.py", "line": 6, "text": text}
    assert project.mine(study) == [expected | {"decision": None}]
    assert "New: 0." in cli("mine", study.folder, "--repo", project.folder)


def test_blame_sees_through_whitespace_renames_and_moved_code(project, study):
    culprit = project.with_mean()
    project.commit("Reformat", {"cart.py": MEAN.replace(" / ", "/").replace("\n", "\r\n")})
    project.commit("Reformat again", {"cart.py": MEAN})
    project.commit("Rename", {"cart.py": None, "the [basket] é.py": MEAN})
    project.commit("Move", {"the [basket] é.py": START, "stats.py": f"X = 1\ndef mean(prices):\n{FAULTY}"})
    project.fix_mean(path="stats.py")
    assert blamed(project.mine(study)) == [(culprit, "likely")]


def test_tests_docs_and_comments_blame_nobody(project, study):
    project.with_mean()
    files = {"tests/test_cart.py": "assert 1\n", "README.md": "Old\n", "cart.py": f"# Old\n{MEAN}"}
    project.commit("Describe", files)
    project.commit(
        "Fix wrong words", {name: text.replace("Old", "New").replace("1", "2") for name, text in files.items()}
    )
    assert project.mine(study) == []


def test_a_missing_guard_blames_the_lines_beside_it_and_an_old_change_is_only_possible(project, study):
    culprit = project.with_mean()
    project.commit("Fix a crash", {"cart.py": MEAN.replace(FAULTY, f"    assert prices\n{FAULTY}")}, days=800)
    assert blamed(project.mine(study)) == [(culprit, "possible")]


def test_a_defect_that_was_fixed_before_it_was_merged_is_not_proposed(project, study):
    project.commit("Start", {"cart.py": START})
    project.git("checkout", "-qb", "mean")
    project.commit("Add the mean", {"cart.py": MEAN})
    project.fix_mean()
    project.merge("mean", 7, "Mean price")
    assert project.mine(study) == []


def test_another_projects_history_is_no_change_to_review(project, study):
    project.commit("Start", {"other.py": "a = 1\n"})
    project.git("checkout", "-q", "--orphan", "library")
    project.commit("Start the library", {"cart.py": START})
    project.commit("Add the mean", {"cart.py": MEAN})
    project.git("checkout", "-q", "main")
    project.git("merge", "-q", "--allow-unrelated-histories", "library", "-m", "Take in the library")
    project.fix_mean()
    assert project.mine(study) == []


@pytest.mark.parametrize(
    "message",
    [
        'Guard\n\nFixes: {short} ("Add the mean price")',
        'Guard\n\nFixes: 0123456789ab ("Add the mean price (#7)")',
        "Guard\n\nThis reverts commit {full}.",
        "Guard\n\nThis was a regression\nfrom #7.",
    ],
)
def test_a_message_can_state_the_change(project, study, message):
    culprit = project.with_mean()
    project.commit("Tidy", {"other.py": "a = 1\n"})
    project.commit(message.format(short=culprit[:12], full=culprit), {"other.py": "a = 2\n"})
    assert blamed(project.mine(study)) == [(culprit, "stated")]


@pytest.mark.parametrize(
    ("subject", "body", "expected"),
    [
        ("Guard", "Fixes #12\nFixes: #13", []),
        ("Guard", "Fix regression introduced in 8.4.0 by #31", [Statement(number=31)]),
        ("Use the helper introduced in #12", "", []),
        ('Revert "Revert "Add (#3)""', "This reverts commit abcdef12.", []),
        ('Revert "Add (#3)" (#4)', "", [Statement(number=3)]),
        ("Guard", "The bug was introduced in commit abcdef12.", [Statement("abcdef12")]),
    ],
)
def test_only_blame_is_a_statement(subject, body, expected):
    assert statements(subject, body) == expected


@pytest.mark.parametrize(
    ("subject", "body", "expected"),
    [
        ("fix(cart): add a guard", "", Signal.PLAIN),
        ("cart: Check the size", "It would overflow.", Signal.PLAIN),
        ("Don't round twice", "", Signal.HINTED),
        ("Fix a typo", "", None),
        ("feat: fix prices for a day", "", None),
        ("Coupons (#4)", "* Add coupons\n* fix the bug in them", None),
        ("Use a prefix", "", None),
    ],
)
def test_what_counts_as_a_fix(subject, body, expected):
    assert fix_signal(subject, body) == expected


def test_what_counts_as_the_products_code():
    code = ["latest/contest.go", "CMakeLists.txt", "src/Attest.java", "lib/clock.c"]
    rest = ["a_test.go", "src/a.spec.ts", "CartTest.java", "docs/conf.py", "package-lock.json", "man/ls.1"]
    assert [path for path in code + rest if is_product_code(path)] == code


@pytest.mark.parametrize("seed", range(3))
def test_the_one_walk_agrees_with_git_blame(project, monkeypatch, seed):
    monkeypatch.setattr(line_tracing, "_COMMITS_AT_ONCE", 4)
    chance, numbers, path = random.Random(seed), iter(range(10**6)), project.folder / "a.py"

    def edit(low, high):
        lines = path.read_text().splitlines(keepends=True)
        at = chance.randrange(int(low * len(lines)), int(high * len(lines)))
        lines[at : at + chance.randrange(3)] = [f"v{next(numbers)}\n" for _ in range(chance.randrange(4))]
        project.commit("Edit", {"a.py": "".join(lines)})

    project.commit("Start", {})
    project.commit("Fill", {"a.py": "".join(f"v{next(numbers)}\n" for _ in range(40))})
    for number in range(3):
        project.git("checkout", "-qb", f"b{number}")
        edit(0, 0.25), edit(0, 0.25)
        project.git("checkout", "-q", "main")
        edit(0.6, 1)
        project.merge(f"b{number}", number + 1, "Edit")
    expected = [line.split()[0] for line in project.git("blame", "-ls", "a.py").splitlines()]
    fix, git = project.commit("Fix", {}), Git(project.folder)
    suspects = [Suspect("a.py", number + 1, True) for number in range(len(expected))]
    [found] = line_tracing.LineTracer(git, read_log(git), {fix: suspects}).finished()
    assert [each.commit.name for each in sorted(found[fix])] == expected


def test_an_interrupted_search_keeps_what_it_found_and_goes_on(project, study, monkeypatch):
    monkeypatch.setattr(line_tracing, "_COMMITS_AT_ONCE", 2)
    project.with_mean()
    project.fix_mean()
    project.commit("Add tax", {"tax.py": "RATE = 20\n"})
    project.commit("Fix the rate", {"tax.py": "RATE = 0.2\n"})

    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Study(study).mine(project.folder, on_progress=interrupt)
    progress = []
    mined = Study(study).mine(project.folder, on_progress=lambda *step: progress.append(step))
    assert (progress, mined.new, len(mined.candidates)) == ([(1, 2), (2, 2)], 1, 2)
    assert mined.notes == ["The branch has only 5 commits, and all were read."]


def test_a_repository_that_cannot_be_mined_is_named_and_changes_nothing(project, study, tmp_path):
    project.with_mean()
    project.fix_mean()
    subprocess.run(["git", "clone", "-q", "--depth=2", project.folder.as_uri(), tmp_path / "shallow"], check=True)
    Project(tmp_path / "empty")
    (tmp_path / "plain").mkdir()
    causes = {
        "shallow": "--unshallow",
        "empty": "no commits",
        "plain": "not a git repository",
        "gone": "no such folder",
    }
    for name, cause in causes.items():
        assert cause in cli_error("mine", study.folder, "--repo", tmp_path / name)
    assert "--last" in cli_error("mine", study.folder, "--repo", project.folder, "--last", 0)
    assert Study(study).mine(project.folder).new == 1
