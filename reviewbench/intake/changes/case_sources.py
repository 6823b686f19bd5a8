"""Reads cases from whichever source the lead named."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from reviewbench.domain.records import Case
from reviewbench.intake.batch import Batch
from reviewbench.intake.changes import commit_range, fixtures, patch, plain_prompts
from reviewbench.intake.changes.bulk.many_cases import read_many_cases
from reviewbench.intake.changes.bulk.selection import Selection
from reviewbench.intake.changes.change import Change, as_batch
from reviewbench.store.study_folder import REPOSITORIES_FOLDER
from reviewbench.store.study_store import Store
from reviewbench.support import limits
from reviewbench.support.doors import option
from reviewbench.support.errors import UserError, suggest
from reviewbench.support.files import read_text

_DOCUMENTS = ("context", "contract", "policy", "prior_comments")
_PLACES = ("repo", "patch", "fixtures", "prompt")
_ORIGIN = (*_PLACES, "base", "head", "pr", "prs", "api_url", "token_env")
_OPTIONS = {*_ORIGIN, *Selection.model_fields, *Case.model_fields, "id"} - {"case", "diff", "source"}


def read_cases(store: Store, on_progress: Callable[[int], None], **options: Any) -> Batch:
    """An option that is None was not given."""
    if unknown := sorted(options.keys() - _OPTIONS):
        raise UserError(f"A case has no option '{unknown[0]}'.{suggest(unknown[0], _OPTIONS)}")
    given = {name: value for name, value in options.items() if value not in (None, ())}
    origin: dict[str, Any] = {
        name: Path(given.pop(name)) if name in _PLACES else given.pop(name) for name in _ORIGIN if name in given
    }
    if "prompt" in origin and "context" in given:
        raise UserError(f"A plain prompt is its case's context, so leave out {option('context')}.")
    if "fixtures" in origin and "id" in given:
        raise UserError(f"Fixtures have their own ids, so leave out {option('id')}.")
    for name in given.keys() & _DOCUMENTS:
        given[name] = _joined(given[name])

    choice = {name: given.pop(name) for name in Selection.model_fields if name in given}
    if choice or "prs" in origin:
        return read_many_cases(store, origin, choice, given, on_progress)
    changes = _read_changes(store.folder, **origin)
    if len(changes) > 1 and (single := given.keys() & {"id", "gold_review", "answer_key"}):
        raise UserError(f"Leave out {option(min(single))}. It is for one case, and here are {len(changes):,}.")
    for name, read in (("gold_review", plain_prompts.read_prose), ("answer_key", plain_prompts.read_answer_key)):
        if name in given:
            given[name] = read(Path(given[name]))
    return as_batch(changes, case=given.pop("id", None), **given)


def _joined(files: str | Path | Iterable[str | Path]) -> str | None:
    paths = [files] if isinstance(files, str | Path) else files
    return "\n\n".join(read_text(Path(path), limits.DIFF_CHARACTERS) for path in paths) or None


def _read_changes(
    folder: Path, api_url: str | None = None, token_env: str | None = None, **origin: Any
) -> list[Change]:
    given = set(origin)
    if given == {"repo", "base", "head"}:
        return [commit_range.read_repository(origin["repo"], origin["base"], origin["head"])]
    if given == {"patch"}:
        return [patch.read_patch(origin["patch"])]
    if given == {"patch", "repo", "base"}:
        return [patch.apply_patch(origin["patch"], origin["repo"], origin["base"], folder / REPOSITORIES_FOLDER)]
    if given == {"fixtures"}:
        return fixtures.read_fixtures(origin["fixtures"])
    if given == {"prompt"}:
        return plain_prompts.read_prompts(origin["prompt"])
    if given - {"repo", "head"} == {"pr"}:
        # Only this source needs an HTTP client, which is slow to load.
        from reviewbench.intake.changes.pull_request import read_pull_request

        clone = {"repo": origin.get("repo"), "head": origin.get("head")}
        return [read_pull_request(origin["pr"], api_url=api_url, token_env=token_env, **clone)]
    repo, last = option("repo", "DIR"), option("last", "N")
    base, head = option("base", "REV"), option("head", "REV")
    raise UserError(
        f"Give one of: {repo} {last}; {option('prs', 'OWNER/NAME')} {last}; {repo} {base} {head}; "
        f"{option('patch', 'FILE')} [{repo} {base}]; {option('pr', 'URL')} [{repo}] [{head}]; "
        f"{option('fixtures', 'DIR')}; {option('prompt', 'FILE|DIR')}."
    )
