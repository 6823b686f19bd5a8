"""A bot that has already commented on the case's pull request."""

import json

from reviewbench.domain.protocol.arm_settings import GitHubArm
from reviewbench.domain.vocabulary import CostBasis
from reviewbench.intake.frozen_paths import paths_at_hand
from reviewbench.intake.github_api import PLACES_OF_POSTS, GitHub, pull_request_at
from reviewbench.intake.markdown.cited_locations import ReviewedCode
from reviewbench.intake.outputs.forge_posts import Post, posts_in
from reviewbench.intake.outputs.relative_paths import relocate
from reviewbench.intake.outputs.review import Review
from reviewbench.intake.outputs.review_threads import posts_by, read_posts
from reviewbench.runner.attempt import Attempt
from reviewbench.runner.briefing.brief import Brief
from reviewbench.runner.reviewers.reviewer import PlannedCall, Reviewer
from reviewbench.store.study_store import Store
from reviewbench.support.failures import Cause, Failure, Stop
from reviewbench.support.http.keys import Redactor, read_key


class BotReviewer(Reviewer):
    arm: GitHubArm
    provider = "github"

    def __init__(self, name: str, arm: GitHubArm, store: Store, redact: Redactor) -> None:
        self.arm = arm

    def check(self) -> None:
        if self.arm.api_key_env:
            read_key(self.arm.api_key_env)

    def calls(self, brief: Brief, repetition: int) -> list[PlannedCall]:
        pull = pull_request_at(brief.url or "")
        return [
            PlannedCall(f"GET {pull.api(self.arm.api_url)}/{place.format(pull.number)}", "")
            for place in PLACES_OF_POSTS
        ]

    def review(self, attempt: Attempt) -> None:
        # The time that reading takes says nothing of the bot.
        attempt.is_timed = False
        pull, logins = pull_request_at(attempt.brief.url or ""), self.arm.logins
        github = GitHub(pull, attempt.begin(), self.arm.api_url, self.arm.api_key_env)
        try:
            items = github.posts(pull.number)
            own = [item for item in items if posts_by(list(posts_in(item)), logins)]
            pushes = github.pushes(pull.number) if any(not post.commit for post in posts_in(own)) else []
        except Failure as failure:
            # Nor is it the bot's failure if GitHub cannot be read.
            raise Failure(failure.cause if isinstance(failure.cause, Stop) else Stop.SETUP, str(failure)) from failure
        attempt.outputs.append(json.dumps(own, ensure_ascii=False))
        attempt.spend.charge({}, None, CostBasis.ESTIMATED)
        frozen = paths_at_hand(attempt.brief.repository, attempt.brief.head)
        code = ReviewedCode(attempt.brief.diff, frozen)
        review = read_posts(list(posts_in(items)), logins, attempt.brief.head, code, pushes)
        attempt.review = review or Review(failure=self._silence(list(posts_in(own))))
        relocate(attempt.review, attempt.brief.paths, frozen=frozen)

    def _silence(self, own: list[Post]) -> Failure | None:
        """A bot that spoke of another commit may never have seen this one, so its silence clears nothing."""
        others = [post for post in own if not post.is_reply]
        # GitHub wraps each reply in a review with no body. Any further one is a verdict, such as an approval.
        only_replied = len(others) <= len(own) - len(others) and not any(post.body.strip() for post in others)
        if self.arm.silence == "clean" and only_replied:
            return None
        return Failure(Cause.NOT_REVIEWED, f"{' and '.join(self.arm.logins)} posted nothing on the frozen commit")
