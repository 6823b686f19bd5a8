"""Against a loopback GitHub that answers as the REST API is documented to."""

import re
import time
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.mining.histories import Project
from tests.runner.support import DIFF, Repository, added_file, reply, rows, serving
from tests.support import cli, cli_error

BASE, FIRST, SECOND, THIRD = (digit * 40 for digit in "0123")
CLAIM = "`mean` divides by zero when `values` is empty, so the request crashes."
BOTH = ("--reviewed-by", "rabbit[bot]", "--reviewed-by", "Owl")
PAGE = 2


def post(bot, commit, minute, body=CLAIM):
    user = {"login": f"{bot}[bot]", "type": "Bot"}
    place = {"path": "app.py", "original_line": 2, "original_commit_id": commit} if commit else {}
    return {"id": f"{bot}{minute}", "user": user, "body": body, "created_at": f"2024-03-01T10:{minute:02}:00Z", **place}


class Forge:
    def __init__(self):
        self.pulls, self.posts, self.diffs, self.allowance = {}, {}, {}, 5000

    def open(self, *posts, author="author-1", diff=DIFF, base=BASE, head=THIRD):
        number = len(self.pulls) + 1
        self.posts[number], self.diffs[number] = posts, diff
        self.pulls[number] = {
            "number": number,
            "html_url": f"{self.url}/o/r/pull/{number}",
            "title": f"Mean (#{number})",
            "body": None,
            "user": {"login": author},
            "created_at": f"2024-03-{number:02}T09:00:00Z",
            "updated_at": "2024-04-01T00:00:00Z",
            "base": {"sha": base},
            "head": {"sha": head},
        }

    def answer(self, request):
        self.allowance -= 1
        if self.allowance < 0:
            limit = {"x_ratelimit_remaining": 0, "x_ratelimit_reset": int(time.time()) + 1800}
            return reply({"message": "API rate limit exceeded"}, 403, **limit)
        address = urlsplit(request.path)
        route, query = address.path.removeprefix("/api/v3/repos/o/r/"), parse_qs(address.query)
        wants_diff = request.headers["accept"].endswith(".diff")
        if route == "pulls":
            assert query["state"] == ["all"]
            start = PAGE * (page := int(query.get("page", [1])[0])) - PAGE
            more = {"link": f'<{self.url}{address.path}?state=all&page={page + 1}>; rel="next"'}
            return reply(
                [*self.pulls.values()][::-1][start:][:PAGE], **(more if start + PAGE < len(self.pulls) else {})
            )
        if route.startswith("compare/"):
            return reply(DIFF if wants_diff else {"merge_base_commit": {"sha": BASE}})
        if route.startswith("contents/"):
            return reply("whole file")
        if not (found := re.fullmatch(r"(pulls|issues)/(\d+)/?(\w*)", route)):
            return reply({"message": "Not Found"}, 404)
        number = int(found[2])
        if not found[3]:
            diff = self.diffs[number]
            return reply(self.pulls[number]) if not wants_diff else reply(diff) if diff else reply({}, 406)
        is_inline = found[1] == "pulls"
        return reply([each for each in self.posts[number] if found[3] == "comments" and ("path" in each) == is_inline])


@pytest.fixture
def forge():
    forge = Forge()
    with serving(forge.answer) as server:
        forge.url, forge.requests = server.url, server.requests
        yield forge


def freeze(study, forge, *options, run=cli):
    return run("case", study.folder, "--prs", f"{forge.url}/o/r", *options)


def test_each_is_frozen_at_the_first_commit_that_every_bot_reviewed(forge, make_study):
    forge.open(post("rabbit", FIRST, 1), post("owl", FIRST, 2))
    later = [post(bot, commit, minute) for minute, commit in ((3, SECOND), (4, THIRD)) for bot in ("rabbit", "owl")]
    forge.open(post("rabbit", FIRST, 1), *later)
    forge.open(post("rabbit", FIRST, 1), post("owl", SECOND, 2))
    forge.open(post("rabbit", FIRST, 1), post("owl", None, 2, "## Rate limit exceeded\n\nPlease wait."))
    forge.open(author="renovate[bot]")
    study = make_study(protocol="".join(f'[arms.{bot}]\nkind = "github"\nbot = "{bot}"\n' for bot in ("rabbit", "owl")))
    assert "2 with no commit that every bot reviewed and 1 by a" in freeze(study, forge, "--last", 2, *BOTH)
    frozen = [(case.name, case.head, case.title, case.context) for case in rows(study, "cases")]
    assert frozen == [("r-1", FIRST, "Mean", "Mean"), ("r-2", SECOND, "Mean", "Mean")]
    assert "Runs: 4 completed. Findings: 4." in cli("run", study.folder)
    assert "Nothing new" in freeze(study, forge, "--last", 2, *BOTH)
    assert "found 0 changes" in freeze(study, forge, "--last", 1, "--reviewed-by", "rabit", run=cli_error)


def test_a_mined_case_becomes_its_pull_requests_case_and_is_not_doubled(forge, make_study, tmp_path):
    project, study = Project(tmp_path / "shop"), make_study()
    culprit = project.with_mean()
    project.fix_mean(f"Guard\n\nFixes: {culprit}")
    project.mine(study, "--accept-stated")
    [mined] = rows(study, "cases")
    forge.open(base=mined.base, head=culprit)
    freeze(study, forge, "--last", 1)
    [case] = rows(study, "cases")
    assert (case.kind, case.url, case.diff) == (None, f"{forge.url}/o/r/pull/1", mined.diff)
    assert "Nothing new" in freeze(study, forge, "--last", 1)


def test_the_period_and_the_skipping_apply(forge, make_study):
    for diff in (DIFF, DIFF, added_file("yarn.lock", ["x"]), None, DIFF):
        forge.open(diff=diff)
    study, period = make_study(), ("--since", "2024-03-02", "--until", "2024-03-04")
    said = cli("case", study.folder, "--prs", "o/r", "--api-url", f"{forge.url}/api/v3", "--last", 1, *period)
    assert "1 too large to fetch or store and 1 of lock files only" in said
    assert [(case.name, case.head) for case in rows(study, "cases")] == [("r-2", THIRD)]
    assert "found 1 change in that period" in freeze(study, forge, "--sample", 2, *period, run=cli_error)


def test_a_rate_limit_halfway_freezes_nothing_and_the_next_try_goes_on(forge, make_study):
    for _ in range(4):
        forge.open(post("rabbit", FIRST, 1), post("owl", FIRST, 2))
    study, forge.allowance = make_study(), 16
    said = freeze(study, forge, "--last", 4, *BOTH, run=cli_error)
    assert "Try again in 30 minutes" in said and "Run the same command again" in said and not rows(study, "cases")
    forge.allowance = 16
    assert "Froze 4 cases" in freeze(study, forge, "--last", 4, *BOTH)
    assert not list(study.folder.glob("repositories/*"))


def test_a_clone_gives_the_commits_that_it_has(forge, make_study, tmp_path):
    repository = Repository(tmp_path / "repo")
    forge.open(base=repository.commit({"a.py": "1\n"}), head=repository.commit({"a.py": "2\n"}))
    forge.open()
    study = make_study()
    freeze(study, forge, "--last", 2, "--repo", repository.folder)
    assert [bool(case.repository) for case in rows(study, "cases")] == [True, False]


def test_a_repository_that_github_does_not_know_is_named(forge, make_study):
    study = make_study()
    assert "Not Found" in cli_error("case", study.folder, "--prs", f"{forge.url}/o/other", "--last", 1)
    assert "--prs as OWNER/NAME" in cli_error("case", study.folder, "--prs", "shop", "--last", 1)
