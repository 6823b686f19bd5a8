"""Reads as many cases as the lead asked for."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reviewbench.domain.fields import explain
from reviewbench.domain.records import Case
from reviewbench.intake.batch import Batch
from reviewbench.intake.changes.bulk.from_branch import harvest_branch
from reviewbench.intake.changes.bulk.harvest import frozen_cases
from reviewbench.intake.changes.bulk.picked_cases import make_everyday, picked_cases, under_picked_name
from reviewbench.intake.changes.bulk.selection import Selection
from reviewbench.intake.changes.change import as_batch
from reviewbench.intake.changes.commit_range import open_repository
from reviewbench.store.study_folder import REPOSITORIES_FOLDER
from reviewbench.store.study_store import Store
from reviewbench.support.doors import option
from reviewbench.support.errors import UserError
from reviewbench.support.writing.phrases import counted

_KEPT_REPLIES = "github.unfinished"
_FOR_ONE_CASE = ("id", "url", "title", "gold_review", "answer_key")


def read_many_cases(
    store: Store,
    origin: dict[str, Any],
    choice: dict[str, Any],
    given: dict[str, Any],
    on_progress: Callable[[int], None],
) -> Batch:
    """What is `given` applies to the new cases only."""
    try:
        selection = Selection(**{"seed": store.protocol.seed} | choice)
    except ValidationError as error:
        raise UserError(f"{explain(error)}.") from error
    number = option("last" if selection.last else "sample")
    repo, prs = option("repo", "DIR"), option("prs", "OWNER/NAME")
    if single := [name for name in _FOR_ONE_CASE if name in given]:
        raise UserError(f"With {number}, leave out {option(single[0])}, which is for one case.")
    if not origin.keys() & {"repo", "prs"} or origin.keys() - {"repo", "prs", "base", "api_url", "token_env"}:
        raise UserError(f"With {number}, give {repo} or {prs}, and {option('base', 'BRANCH')} if you like.")
    clone = open_repository(Path(origin["repo"])) if "repo" in origin else None
    picked = picked_cases(store)
    frozen = [case for case in frozen_cases(store) if picked.get(case.head or "") != case.name]
    if clone and "prs" not in origin:
        if selection.reviewed_by:
            raise UserError(f"Git does not record reviews, so {option('reviewed_by')} needs {prs}.")
        harvest = harvest_branch(clone, origin.get("base", "HEAD"), selection, frozen, on_progress)
    else:
        # Only this source needs an HTTP client, which is slow to load.
        from reviewbench.intake.changes.bulk.from_github import PullRequestSource, repository_at

        access = origin.get("api_url"), origin.get("token_env"), store.folder / REPOSITORIES_FOLDER / _KEPT_REPLIES
        source = PullRequestSource(repository_at(origin["prs"]), selection, origin.get("base"), clone, *access)
        harvest = source.harvest(frozen, on_progress)

    batch = as_batch([under_picked_name(change, picked) for change in reversed(harvest.new)], **given)
    make_everyday(batch, picked)
    batch.notes = [*harvest.notes(), *dict.fromkeys(batch.notes)]
    batch.cases += [Case(case=case.name) for case in harvest.known]
    moved = [case for case in harvest.known if clone and case.repository != str(clone.folder)]
    batch.repositories |= {case.name: str(clone.folder) for case in moved if clone and clone.commit(case.head or "")}
    if repointed := sum(case.name in batch.repositories for case in moved):
        batch.notes.append(f"This is now the repository of {counted(repointed, 'case')} that the study already had.")
    if harvest.known and harvest.new:
        batch.notes.append(f"The study already had {counted(len(harvest.known), 'change')} of those asked for.")
    return batch
