"""A bot that has already commented on the case's pull request."""

import json

from reviewbench.domain.protocol.arm_settings import GitHubArm
from reviewbench.domain.vocabulary import CostBasis
from reviewbench.intake.github_api import GitHub, pull_request_at
from reviewbench.intake.outputs.relative_paths import relocate
from reviewbench.intake.outputs.review import Review
from reviewbench.intake.outputs.review_threads import author_key, moment, nothing_posted, posts_in, read_posts
from reviewbench.intake.pull_request_address import PullRequest
from reviewbench.runner.attempt import Attempt
from reviewbench.runner.briefing.brief import Brief
from reviewbench.runner.reviewers.reviewer import PlannedCall, Reviewer
from reviewbench.store.study_store import Store
from reviewbench.support.failures import Failure, Stop
from reviewbench.support.http.keys import Redactor, read_key
from reviewbench.support.json_text import dig

_PLACES = ("pulls/{}/comments", "pulls/{}/reviews", "issues/{}/comments")


class BotReviewer(Reviewer):
    arm: GitHubArm
    provider = "github"

    def __init__(self, name: str, arm: GitHubArm, store: Store, redact: Redactor) -> None:
        self.arm = arm

    def check(self, repositories: dict[str, str]) -> None:
        if self.arm.api_key_env:
            read_key(self.arm.api_key_env)

    def calls(self, brief: Brief, repetition: int) -> list[PlannedCall]:
        pull = pull_request_at(brief.url or "")
        return [PlannedCall(f"GET {pull.api(self.arm.api_url)}/{place.format(pull.number)}", "") for place in _PLACES]

    def review(self, attempt: Attempt) -> None:
        # The time that reading takes says nothing of the bot.
        attempt.is_timed = False
        pull, logins = pull_request_at(attempt.brief.url or ""), self.arm.logins
        github = GitHub(pull, attempt.begin(), self.arm.api_url, self.arm.api_key_env)
        try:
            items = [item for place in _PLACES for item in github.every(place.format(pull.number))]
            own = [item for item in items if author_key(str(dig(item, "user.login"))) in map(author_key, logins)]
            pushes = _pushes(github, pull) if any(not post.commit for post in posts_in(own)) else []
        except Failure as failure:
            # Nor is it the bot's failure if GitHub cannot be read.
            raise Failure(failure.cause if isinstance(failure.cause, Stop) else Stop.SETUP, str(failure)) from failure
        attempt.outputs.append(json.dumps(own, ensure_ascii=False))
        attempt.spend.charge({}, None, CostBasis.ESTIMATED)
        review = read_posts(list(posts_in(items)), logins, attempt.brief.head, pushes)
        attempt.review = review or Review(failure=None if self.arm.silence == "clean" else nothing_posted(logins))
        relocate(attempt.review, attempt.brief.paths)


def _pushes(github: GitHub, pull: PullRequest) -> list[tuple[float, str]]:
    try:
        commits = github.every(f"pulls/{pull.number}/commits")
    except Failure as failure:
        if not failure.absent:
            raise
        commits = []
    dated = ((moment(dig(commit, "commit.committer.date")), str(dig(commit, "sha"))) for commit in commits)
    return [(at, commit) for at, commit in dated if at is not None]
