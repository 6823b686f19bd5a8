import pytest

from reviewbench.intake.changes.branch_history import BranchHistory
from reviewbench.intake.changes.merge_messages import pull_request_number, title_of_merge, without_numbers
from reviewbench.support.git import Git
from tests.runner.support import Repository


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repo")


def merge(repository, message, *subjects):
    """Merge a branch that has one commit for each subject, and return those commits."""
    repository.git("checkout", "-qB", "topic", "main")
    commits = [repository.commit({f"{len(subject)}{subject[:3]}.py": subject}, subject) for subject in subjects]
    repository.git("checkout", "-q", "main")
    repository.git("merge", "-q", "--no-ff", "-m", message, "topic")
    return commits


def test_a_commit_belongs_to_its_whole_pull_request(repository):
    root = repository.commit({"a.py": "1\n"})
    first, second = merge(repository, "Merge pull request #7 from team/topic\n\nAdd a cart", "Start", "Finish")
    squash = repository.commit({"a.py": "2\n"}, "Double it (#8)")
    history = BranchHistory(Git(repository.folder))
    assert [(change.title, change.number) for change in history.changes] == [("Double it", 8), ("Add a cart", 7)]
    whole = history.change_of(first)
    assert (whole.base, whole.head) == (root, second) and whole == history.change_of(second)
    assert history.change_of(squash).head == squash and history.change_of(root) is None
    frozen = history.read(whole).values
    assert frozen["title"] == "Add a cart" and "+Start" in frozen["diff"] and "+Finish" in frozen["diff"]


def test_a_merge_that_only_joins_lines_of_work_is_no_change(repository):
    repository.commit({"a.py": "1\n"})
    merge(repository, "Merge branch 'main' of example.com:team/shop", "Pulled", "Also pulled")
    merge(repository, "Merge branch 'stable'", "Backport (#3)", "Release")
    merge(repository, "Merge branch 'topic'", "Add search", "Review notes")
    titles = [change.title for change in BranchHistory(Git(repository.folder)).changes]
    assert titles == ["Add search", "Release", "Backport", "Also pulled", "Pulled"]


def merge_into(repository, target, branch, message):
    repository.git("checkout", "-q", target)
    repository.git("merge", "-q", "--no-ff", "-m", message, branch)


def numbers(repository):
    return [change.number for change in BranchHistory(Git(repository.folder)).changes]


def test_a_release_gives_the_pull_requests_that_were_merged_into_it(repository):
    repository.commit({"a.py": "1\n"})
    repository.git("branch", "develop")
    for number in (1, 2, 3):
        repository.git("checkout", "-qB", "topic", "develop")
        repository.commit({f"{number}.py": "1\n"})
        merge_into(repository, "develop", "topic", f"Merge pull request #{number} from team/topic")
    merge_into(repository, "main", "develop", "Merge pull request #4 from team/develop\n\nRelease 1.0")
    assert numbers(repository) == [3, 2, 1]


@pytest.mark.parametrize(
    ("subjects", "expected"),
    [
        (["Cart (#1)", "Search (#2)", "Release"], [None, 2, 1]),
        (["Fix the crash (#1)"], [4]),
        (["Fix the crash (#1)", "Test it (#1)"], [4]),
        (["Start", "Fix the crash (#1)", "Fix a leak (#2)", "Review notes"], [4]),
    ],
)
def test_squashed_pull_requests_make_a_release_and_an_issues_number_does_not(repository, subjects, expected):
    repository.commit({"a.py": "1\n"})
    merge(repository, "Merge pull request #4 from team/topic", *subjects)
    assert numbers(repository) == expected


def test_a_pull_request_that_merged_main_into_itself_is_one_change(repository):
    repository.commit({"a.py": "1\n"})
    repository.git("checkout", "-qb", "slow")
    repository.commit({"slow.py": "1\n"})
    for number, subject in enumerate(["Cart", "Search"], 1):
        merge(repository, f"Merge pull request #{number} from team/topic", subject)
        merge_into(repository, "slow", "main", "Merge branch 'main' into slow")
    merge_into(repository, "main", "slow", "Merge pull request #3 from team/slow")
    assert numbers(repository) == [3, 2, 1]


@pytest.mark.parametrize(
    "message",
    [
        "Merge pull request #12 from team/topic\n\nAdd a cart",
        "Merge branch 'topic' into 'main'\n\nAdd a cart\n\nCloses #3\n\nSee merge request team/shop!12",
        "Merged in topic (pull request #12)\n\nAdd a cart",
        "Merged PR 12: Add a cart",
        "Pull request #12: Add a cart",
        "Merge pull request 'Add a cart' (#12) from topic into main",
        "Auto merge of #12 - team:topic, r=lead-1\n\nAdd a cart",
        "Add a cart (#12)",
        "Add a cart (#9) (#12)",
        "#9: Add a cart (GH-12)",
    ],
)
def test_each_forges_message_gives_the_title_without_the_number(message):
    subject, _, body = message.partition("\n\n")
    assert pull_request_number(subject, body) == 12
    assert without_numbers(title_of_merge(subject, body)) == "Add a cart"
