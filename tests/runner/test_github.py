"""Pull requests as cases, and bots as arms, against a loopback GitHub."""

import time

import pytest

from reviewbench.intake.pull_request_address import PullRequest
from tests.runner.support import DIFF, Repository, cases, reply, rows
from tests.support import cli, cli_error

BASE, FORK, HEAD, LATER = (digit * 40 for digit in "1234")
BOT = {"login": "rabbit[bot]", "type": "Bot"}
ARM = '[arms.bot]\nkind = "github"\nbot = "rabbit"\n'
CLAIM = "`mean` divides by zero when `values` is empty, so the request crashes."


def inline(body=CLAIM, **more):
    place = {"path": "app.py", "line": None, "original_line": 2, "commit_id": LATER, "original_commit_id": HEAD}
    return {"user": BOT, "body": body, **place, **more}


@pytest.fixture
def github(serve, monkeypatch):
    for name in ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"):
        monkeypatch.delenv(name, raising=False)

    def answer(request):
        route = request.path.removeprefix("/api/v3/repos/o/r/").removesuffix("?per_page=100")
        route += " diff" if request.headers["accept"].endswith(".diff") else ""
        replies = server.routes.get(route, [reply([])])
        return replies.pop(0) if len(replies) > 1 else replies[0]

    server = serve(answer)
    body = "Adds a mean.\n<!-- This is an auto-generated comment: release notes -->\n## Summary by Rabbit"
    server.pull = f"{server.url}/o/r/pull/7"
    server.routes = {
        "pulls/7": [reply({"title": "Mean", "body": body, "base": {"sha": BASE}, "head": {"sha": HEAD}})],
        "pulls/7 diff": [reply(DIFF)],
        f"compare/{BASE}...{HEAD}": [reply({"merge_base_commit": {"sha": FORK}})],
        f"contents/app.py?ref={HEAD}": [reply("whole file")],
    }
    return server


@pytest.fixture
def bot_study(github, study_of):
    return lambda more="": study_of(ARM + more, 3, cases=cases(url=github.pull, head=HEAD))


@pytest.mark.parametrize(
    ("url", "api"),
    [
        ("https://github.com/o/r/pull/7/files#diff", "https://api.github.com/repos/o/r"),
        ("https://git.example.com/o/r/pull/7", "https://git.example.com/api/v3/repos/o/r"),
        ("https://acme.ghe.com/o/r/pull/7", "https://api.acme.ghe.com/repos/o/r"),
    ],
)
def test_the_api_follows_from_the_pull_requests_address(url, api):
    assert PullRequest.at(url).api() == api


def test_a_pull_request_is_frozen_at_its_merge_base_without_bots_summaries(github, make_study, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "for-github-com-only")
    study = make_study()
    cli("case", study.folder, "--pr", github.pull)
    [case] = rows(study, "cases")
    assert (case.name, case.base, case.head, case.diff, case.url) == ("r-7", FORK, HEAD, DIFF, github.pull)
    assert case.context == "Mean\n\nAdds a mean."
    assert [(file.side, file.content) for file in rows(study, "source_files")] == [("right", "whole file")]
    assert not any("authorization" in request.headers for request in github.requests)


def test_a_diff_too_large_for_the_api_is_read_from_a_clone(github, make_study, tmp_path):
    clone = Repository(tmp_path / "clone")
    github.routes["pulls/7 diff"] = [reply({"message": "Too large", "errors": [{"code": "too_large"}]}, 406)]
    study = make_study()
    assert "add --repo" in cli_error("case", study.folder, "--pr", github.pull)
    assert "fetch origin" in cli_error("case", study.folder, "--pr", github.pull, "--repo", clone.folder)
    base, head = clone.commit({"a": "1\n"}), clone.commit({"a": "2\n"})
    github.routes["pulls/7"] = [reply({"base": {"sha": base}, "head": {"sha": head}})]
    cli("case", study.folder, "--pr", github.pull, "--repo", clone.folder)
    assert "+2" in rows(study, "cases")[0].diff


def test_a_private_pull_request_asks_for_a_token(github, make_study):
    github.routes["pulls/7"] = [reply({"message": "Not Found"}, 404)]
    assert "GITHUB_ENTERPRISE_TOKEN" in cli_error("case", make_study().folder, "--pr", github.pull)


def test_a_bot_is_read_once_from_all_three_places_at_the_frozen_commit(github, bot_study, monkeypatch):
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "token-0123456789")
    more = f'<{github.url}/api/v3/repos/o/r/page-2>; rel="next"'
    others = [inline("Thanks", in_reply_to_id=1), inline(original_commit_id=LATER), inline(user=None)]
    review = "`total` in `app.py` overflows on large input, which returns a wrong mean."
    remark = "The cache in `app.py` is never invalidated, so callers get a stale, wrong mean."
    commits = [(HEAD, "2026-01-01T00:00:00Z"), (LATER, "2026-01-05T00:00:00Z")]
    conversation = [(remark, "2026-01-02T00:00:00Z"), (f"Later: {remark}", "2026-01-06T00:00:00Z")]
    github.routes |= {
        "pulls/7/comments": [reply(others, link=more)],
        "page-2": [reply([inline(original_start_line=1)])],
        "pulls/7/reviews": [reply([{"user": BOT, "body": review, "commit_id": HEAD}])],
        "issues/7/comments": [reply([{"user": BOT, "body": body, "created_at": at} for body, at in conversation])],
        "pulls/7/commits": [reply([{"sha": sha, "commit": {"committer": {"date": at}}} for sha, at in commits])],
    }
    study = bot_study()
    assert "1 reply" in cli("run", study.folder)
    found = rows(study, "findings")
    assert [finding.text for finding in found] == [CLAIM, review, remark]
    assert (found[0].path, found[0].line, found[0].end_line) == ("app.py", 1, 2)
    assert [(run.status, run.seconds, run.cost_usd) for run in rows(study, "runs")] == [("completed", None, None)]
    assert github.requests[0].headers["authorization"] == "Bearer token-0123456789"


@pytest.mark.parametrize(("more", "status"), [("", "incomplete"), ('silence = "clean"', "completed")])
def test_silence_is_not_a_clean_review_unless_declared(bot_study, more, status):
    study = bot_study(more)
    cli("run", study.folder)
    assert [run.status for run in rows(study, "runs")] == [status]


@pytest.mark.parametrize(
    "limit",
    [
        reply({}, 403, retry_after=0),
        reply({}, 429, x_ratelimit_remaining=0, x_ratelimit_reset=int(time.time()) - 5),
        reply({}, 502),
    ],
)
def test_a_rate_limit_is_waited_out(github, bot_study, limit):
    github.routes["pulls/7/comments"] = [limit, reply([inline()])]
    study = bot_study()
    cli("run", study.folder)
    assert len(rows(study, "findings")) == 1


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (reply({}, 403, x_ratelimit_remaining=0, x_ratelimit_reset=int(time.time()) + 9000), "setup"),
        (reply({"message": "Bad credentials"}, 401), "wrong_key"),
    ],
)
def test_githubs_trouble_is_not_the_bots_failure(github, bot_study, answer, code):
    github.routes["pulls/7/reviews"] = [answer]
    study = bot_study()
    cli_error("run", study.folder)
    assert [run.exclusion_reason for run in rows(study, "runs")] == [code]


def test_a_next_page_on_another_host_is_not_followed(github, bot_study, serve):
    other = serve(reply([]))
    github.routes["pulls/7/comments"] = [reply([], link=f'<{other.url}/more>; rel="next"')]
    assert "another host" in cli_error("run", bot_study().folder)
    assert other.requests == []


def test_a_bot_that_spoke_only_of_another_commit_is_not_clean(github, bot_study):
    github.routes["pulls/7/comments"] = [reply([inline(original_commit_id=FORK)])]
    study = bot_study('silence = "clean"')
    cli("run", study.folder)
    assert [run.status for run in rows(study, "runs")] == ["incomplete"]


def test_a_run_keeps_the_passages_that_it_left_out(github, bot_study):
    github.routes["pulls/7/reviews"] = [reply([{"user": BOT, "body": "Gut gemacht.", "commit_id": HEAD}])]
    study = bot_study()
    assert "Left out 1 passage" in cli("run", study.folder)
    assert [passage.text for passage in rows(study, "left_out_passages")] == ["Gut gemacht."]


@pytest.mark.parametrize(
    ("link", "at", "counts"),
    [
        (f"other/library/blob/{'c' * 40}/app.py", "2026-01-02", True),
        (f"o/r/blob/{BASE}/app.py", "2026-01-02", True),
        (f"o/r/blob/{BASE}/app.py", "2026-01-06", False),
        (f"o/r/blob/{HEAD}/app.py", "2026-01-06", True),
        (f"o/r/blob/{LATER}/app.py", "2026-01-02", False),
        (f"o/r/blob/{'c' * 40}/app.py", "2025-12-30", False),
    ],
    ids=["another repository", "the base", "the base, later", "the head", "a later commit", "pushed over"],
)
def test_only_links_to_its_own_commits_date_a_comment_and_one_left_out_is_kept(github, bot_study, link, at, counts):
    body = f"{CLAIM} See `app.py:2` and {github.url}/{link}#L2"
    commits = [(HEAD, "2026-01-01T00:00:00Z"), (LATER, "2026-01-05T00:00:00Z")]
    github.routes |= {
        "pulls/7/reviews": [reply([{"user": BOT, "body": "", "commit_id": HEAD}])],
        "issues/7/comments": [reply([{"user": BOT, "body": body, "created_at": f"{at}T00:00:00Z"}])],
        "pulls/7/commits": [reply([{"sha": sha, "commit": {"committer": {"date": day}}} for sha, day in commits])],
    }
    study = bot_study()
    cli("run", study.folder)
    assert len(rows(study, "findings")) == counts
    assert [passage.text for passage in rows(study, "left_out_passages")] == ([] if counts else [body])


@pytest.mark.parametrize(("replies", "status"), [(0, "incomplete"), (1, "completed")])
def test_a_bodiless_review_of_another_commit_is_not_silence_unless_it_wraps_a_reply(github, bot_study, replies, status):
    github.routes["pulls/7/reviews"] = [reply([{"user": BOT, "body": "", "commit_id": FORK}])]
    github.routes["pulls/7/comments"] = [reply([inline("Thanks", in_reply_to_id=1)] * replies)]
    study = bot_study('silence = "clean"')
    cli("run", study.folder)
    assert [run.status for run in rows(study, "runs")] == [status]
