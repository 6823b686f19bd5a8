"""One tool's saved output, as one run."""

from typing import Any

from pydantic import ValidationError
from sqlalchemy import select

from reviewbench.domain.diff import changed_paths, files_of_stored_diff
from reviewbench.domain.fields import explain
from reviewbench.domain.protocol.arm_settings import DrivenArm, GitHubArm, Prices, with_variants
from reviewbench.domain.protocol.written_keys import key_variables
from reviewbench.domain.records import Run
from reviewbench.domain.vocabulary import RunStatus
from reviewbench.intake.batch import Batch
from reviewbench.intake.changes.plain_prompts import PROSE_FILES
from reviewbench.intake.frozen_paths import paths_at_hand
from reviewbench.intake.markdown.cited_locations import ReviewedCode
from reviewbench.intake.outputs.forge_posts import Post, posts_in, pushes_in
from reviewbench.intake.outputs.linters.located_lines import read_located_lines
from reviewbench.intake.outputs.model_answers import Prose
from reviewbench.intake.outputs.output_formats import looks_like_json, read_output, read_values
from reviewbench.intake.outputs.relative_paths import relocate
from reviewbench.intake.outputs.review import Review, describe_left_out
from reviewbench.intake.outputs.review_threads import author_key, posts_by, read_posts
from reviewbench.intake.outputs.scope import limit_to_scope, scope_of_arm
from reviewbench.intake.outputs.spend import Cost, Spend
from reviewbench.intake.outputs.treatment_checks import check_treatment
from reviewbench.store.derived.absent_runs import IS_COUNTED
from reviewbench.store.engine.bulk_rows import AnyRow
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, findings, runs
from reviewbench.support import limits
from reviewbench.support.doors import option
from reviewbench.support.errors import UserError, suggest
from reviewbench.support.failures import Cause, Stop
from reviewbench.support.files import check_size, decode
from reviewbench.support.http.keys import Redactor
from reviewbench.support.json_text import dig, json_values
from reviewbench.support.writing.phrases import excerpt

_UNKNOWN = (
    "its format is unknown. It is not SARIF, rdjson, findings JSON, ESLint's JSON, lines of path:line: message, "
    "an agent's output, or GitHub or GitLab comments."
)


def read_saved_output(
    store: Store, content: bytes, source: str, *, arm: str, case: str, repetition: int = 1, author: str | None = None
) -> Batch:
    """SARIF, rdjson(l), our JSON, an agent's output, or GitHub's or GitLab's comments."""
    check_size(len(content), source, limits.ARM_OUTPUT_BYTES)
    decoded = decode(content, source)
    settings, stored = with_variants(store.protocol.arms).get(arm), _stored_case(store, case, source)
    diff = (stored.diff if stored else None) or ""
    text = Redactor(key_variables(settings) if settings else []).sparing(diff)(decoded)
    authors = [author] if author else settings.logins if isinstance(settings, GitHubArm) else []
    try:
        if stored and stored.context and not stored.diff and source.lower().endswith(PROSE_FILES) and text.strip():
            review = read_output(text, prose=Prose.WHOLE)
        else:
            review = _read(text, source, arm, authors, stored)
        files = files_of_stored_diff(diff)
        repository, head = (stored.repository, stored.head) if stored else (None, None)
        relocate(review, changed_paths(files), repository, frozen=paths_at_hand(repository, head))
        driven = settings if isinstance(settings, DrivenArm) else None
        candidates = {"main_candidates": len(review.claims)}
        if files and driven:
            with store.read() as connection:
                limit_to_scope(review, files, scope_of_arm(connection, arm, driven))
        check_treatment(review, driven.treatment if driven else None, None, text, candidates | review.metrics)
        cost = _cost(review, driven.prices if driven else None)
        key: dict[str, Any] = {"case": case, "arm": arm, "repetition": repetition, "source": source}
        batch = Batch(runs=[_run(review, cost, text, key)], notes=describe_left_out(review.left_out))
        if batch.runs[0].status != RunStatus.EXCLUDED:
            batch.findings = [claim.as_finding(**key) for claim in review.claims]
            batch.left_out = review.left_out_of(batch.runs[0])
    except ValidationError as error:
        raise UserError(f"{source}: {explain(error)}.") from error
    except RecursionError as error:
        raise UserError(f"{source}: the JSON is nested too deeply.") from error
    if review.failure:
        batch.notes.append(f"The run is recorded as {batch.runs[0].status}: {excerpt(review.failure, 500)}")
    if stored and batch.runs[0].status != RunStatus.EXCLUDED:
        _refuse_another_review(store, stored.id, batch, source)
    return batch


def _stored_case(store: Store, name: str, source: str) -> AnyRow | None:
    with store.read() as connection:
        row = connection.execute(
            select(*cases.c["id", "head", "repository", "diff", "context"]).where(cases.c.name == name)
        ).first()
        others = [] if row else list(connection.scalars(select(cases.c.name).where(cases.c.diff.is_not(None))))
    # Among frozen changes, an unknown name is a slip.
    if others:
        advice = suggest(name, others) or " Freeze it first, with: reviewbench case"
        raise UserError(f"{source}: there is no case '{name}' in this study.{advice}")
    return row


def _read(text: str, source: str, arm: str, authors: list[str], case: AnyRow | None) -> Review:
    head = case.head if case else None
    if text.strip() and not looks_like_json(text):
        if lines := read_located_lines(text):
            return lines
        raise UserError(f"{source}: {_UNKNOWN}")
    values = [value for _, value in json_values(text, source)]
    if not values:
        raise UserError(f'{source}: it is empty. For a review that found nothing, import {{"findings": []}}.')
    if posts := list(posts_in(values)):
        _refuse_failed_pages(values, source)
        authors = authors or [_only_author(posts, arm, source)]
        code = ReviewedCode(case.diff, paths_at_hand(case.repository, head)) if case else ReviewedCode()
        review = read_posts(posts, authors, head, code, list(pushes_in(values)))
        if review is None:
            raise UserError(f"{source}: {_why_none(posts, authors, head)}")
        return review
    if values in ([[]], [[[]]]):
        raise UserError(
            f"{source}: it is an empty list, which does not show that a review took place. "
            'For a review that found nothing, import {"findings": []}.'
        )
    review = read_values(values)
    if review is None:
        raise UserError(f"{source}: {_UNKNOWN}")
    # An agent's unreadable answer is its failure. An unreadable file is the user's to mend.
    if review.failure and review.failure.cause == Cause.UNPARSEABLE and not review.metrics:
        raise UserError(f"{source}: {review.failure}.")
    return review


def _refuse_failed_pages(values: list[Any], source: str) -> None:
    """`gh api` prints an error where the page would have been, and the comments on that page are missing."""
    for page in [*values, *(item for value in values if isinstance(value, list) for item in value)]:
        said = dig(page, "message") or dig(page, "error") or dig(page, "errors.0.message")
        if said and "body" not in page:
            raise UserError(f"{source}: one of its pages is an error ({excerpt(said, 200)}). Save the comments again.")
    if _has_next_page(values[-1]):
        raise UserError(f"{source}: its last page says that more comments follow. Save every page.")


def _has_next_page(value: Any) -> bool:
    """As GraphQL says it."""
    if isinstance(value, list):
        return bool(value) and _has_next_page(value[-1])
    return isinstance(value, dict) and (value.get("hasNextPage") is True or any(map(_has_next_page, value.values())))


def _only_author(posts: list[Post], arm: str, source: str) -> str:
    started = [post for post in posts if not post.is_reply] or posts
    named = [post for post in started if author_key(post.author) == author_key(arm)]
    logins = {author_key(post.author): post.author for post in named or [p for p in started if p.is_bot] or started}
    if len(logins) > 1:
        authors = ", ".join(sorted(logins.values()))
        raise UserError(f"{source}: it holds comments by {authors}. Choose with {option('author')}.")
    return next(iter(logins.values()))


def _why_none(posts: list[Post], authors: list[str], head: str | None) -> str:
    own = posts_by(posts, authors)
    if not own:
        return f"it holds nothing by '{authors[0]}'. Its authors: {', '.join(sorted({p.author for p in posts}))}."
    why = f"it holds only replies by '{authors[0]}', or comments on other commits than the case's head, {head}."
    if any(post.follows_pushes for post in own):
        return f"{why} GitLab moves notes to later commits, so add the merge request's versions to the file."
    return why


def _cost(review: Review, prices: Prices | None) -> Cost:
    reported = Cost() if review.cost_usd is None else Cost(review.cost_usd, review.cost_basis)
    if not prices or (prices.per_hour and review.seconds is None):
        return reported
    spend = Spend(prices)
    spend.charge(review.metrics, review.cost_usd, review.cost_basis)
    was_turned_away = RunStatus.after(review.failure) == RunStatus.EXCLUDED and not spend.charges[0].usd
    return reported if was_turned_away else spend.cost(review.seconds or 0)


def _run(review: Review, cost: Cost, text: str, key: dict[str, Any]) -> Run:
    failure = review.failure
    return Run(
        **key,
        status=RunStatus.after(failure),
        exclusion_reason=failure.cause if failure and isinstance(failure.cause, Stop) else None,
        error=failure.describe()[: limits.TEXT_CHARACTERS] if failure else None,
        model=review.model,
        seconds=review.seconds,
        queue_seconds=review.queue_seconds,
        cost_usd=cost.usd,
        cost_basis=cost.basis,
        price_basis=cost.price_basis,
        format_compliant=review.format_compliant,
        treatment_delivered=review.treatment_delivered,
        metrics=review.metrics,
        raw_output=text,
    )


def _refuse_another_review(store: Store, case_id: int, batch: Batch, source: str) -> None:
    """A second, different file would quietly add its findings to the first one's run."""
    run = batch.runs[0]
    query = (
        select(findings.c.text)
        .select_from(runs.outerjoin(findings, (findings.c.case_id == case_id) & (findings.c.run_id == runs.c.id)))
        .where(runs.c.case_id == case_id, runs.c.arm == run.arm, runs.c.repetition == run.repetition)
        .where(IS_COUNTED, findings.c.part_of.is_(None))
    )
    with store.read() as connection:
        held = list(connection.scalars(query))
    if held and sorted(text.split() for text in held if text) != sorted(f.text.split() for f in batch.findings):
        raise UserError(
            f"{source}: arm '{run.arm}' already has a different run on case '{run.case}', repetition {run.repetition}. "
            f"Give a repeat its own number with {option('repetition')}. Put all of one review's comments in one file."
        )
