"""Commands that freeze cases and run arms."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reviewbench.cli.options import PATH, open_study, study_argument
from reviewbench.cli.paid_work import arms_option, cap_option, carry_out, cases_option, jobs_option
from reviewbench.domain.vocabulary import Split
from reviewbench.support.phrases import counted
from reviewbench.support.terminal import say

if TYPE_CHECKING:
    from reviewbench.intake.changes.change import Change

_DOCUMENTS = ("context", "contract", "policy", "prior_comments")
_ORIGIN = ("repo", "base", "head", "patch", "pr", "fixtures", "prompt", "api_url", "token_env")


@click.command()
@study_argument
@click.option("--repo", type=PATH, metavar="DIR", help="A git repository.")
@click.option("--base", metavar="REV", help="What the change would be merged into.")
@click.option("--head", metavar="REV", help="The change's last commit.")
@click.option("--patch", type=PATH, metavar="FILE", help="A patch. With --repo and --base, it is applied there.")
@click.option("--pr", metavar="URL", help="A GitHub pull request. With --repo, its commits are read from that clone.")
@click.option("--fixtures", type=PATH, metavar="DIR", help='JSON files shaped {"id", "diff", "expected_flags"}.')
@click.option("--prompt", type=PATH, metavar="FILE|DIR", help="A plain prompt with no diff, or a folder of them.")
@click.option("--id", "case", metavar="CASE", help="The case's name.")
@click.option("--title", help="The case's title.")
@click.option("--kind", help="A kind of case that figures are broken down by, such as contract.")
@click.option("--url", help="The change's pull request, for github arms and for links to its files.")
@click.option("--family", help="A name that related cases share.")
@click.option("--split", type=click.Choice(Split, case_sensitive=False), help="A family is wholly one or the other.")
@click.option("--clean", is_flag=True, default=None, help="The change is known to have no defect.")
@click.option("--context", type=PATH, metavar="FILE", multiple=True, help="A description of the change, for arms.")
@click.option("--contract", type=PATH, metavar="FILE", multiple=True, help="What the change must do.")
@click.option("--policy", type=PATH, metavar="FILE", multiple=True, help="The project's review policy.")
@click.option("--prior-comments", type=PATH, metavar="FILE", multiple=True, help="Comments already on the change.")
@click.option("--reproduce", metavar="COMMAND", help="Shows the known defect. Only for matching.")
@click.option("--acceptable", metavar="TEXT", help="Which findings catch the known defect. Only for matching.")
@click.option("--irrelevant", metavar="TEXT", help="Which findings do not. Only for matching.")
@click.option("--gold-review", type=PATH, metavar="FILE", help="A model answer, for the rubric. No arm sees it.")
@click.option("--answer-key", type=PATH, metavar="FILE", help="A right answer's fields, as JSON. No arm sees it.")
@click.option("--api-url", metavar="URL", help="GitHub's API, where it does not follow from --pr.")
@click.option("--token-env", metavar="NAME", help="The variable that holds the GitHub token.")
def case(folder: Path, **options: Any) -> None:
    """Freeze a case: from git, a patch, a pull request, fixtures or a plain prompt."""
    from reviewbench.intake.changes.change import as_batch
    from reviewbench.intake.changes.plain_prompts import read_answer_key, read_prose
    from reviewbench.intake.importing import import_batch
    from reviewbench.support import limits
    from reviewbench.support.files import read_text

    study = open_study(folder)
    for name in _DOCUMENTS:
        options[name] = "\n\n".join(read_text(path, limits.DIFF_CHARACTERS) for path in options[name]) or None
    for name, read in (("gold_review", read_prose), ("answer_key", read_answer_key)):
        options[name] = options[name] and read(options[name])
    origin = {name: options.pop(name) for name in _ORIGIN}
    if origin["prompt"] and options["context"]:
        raise click.UsageError("A plain prompt is its case's context, so leave out --context.")
    if origin["fixtures"] and options["case"]:
        raise click.UsageError("Fixtures have their own ids, so leave out --id.")
    changes = _read_changes(folder, **origin)
    if len(changes) > 1 and (options["case"] or options["gold_review"] or options["answer_key"]):
        raise click.UsageError(f"--id, --gold-review and --answer-key are for one case, and here are {len(changes):,}.")
    batch = as_batch(changes, **options)
    added = import_batch(study, batch)
    for note in batch.notes:
        say(note)
    what = f"case '{batch.cases[0].case}'" if len(batch.cases) == 1 else counted(len(batch.cases), "case")
    references = f" and {counted(added['references'], 'reference')}" if added["references"] else ""
    say(f"Froze {what}{references}." if added else f"Nothing new: the study already has {what}.")
    say(f"Next: reviewbench run {folder}")


def _read_changes(folder: Path, *, api_url: str | None, token_env: str | None, **origin: Any) -> "list[Change]":
    from reviewbench.intake.changes import commit_range, fixtures, patch, plain_prompts

    given = {name for name, value in origin.items() if value is not None}
    if given == {"repo", "base", "head"}:
        return [commit_range.read_repository(origin["repo"], origin["base"], origin["head"])]
    if given == {"patch"}:
        return [patch.read_patch(origin["patch"])]
    if given == {"patch", "repo", "base"}:
        return [patch.apply_patch(origin["patch"], origin["repo"], origin["base"], folder / "repositories")]
    if given == {"fixtures"}:
        return fixtures.read_fixtures(origin["fixtures"])
    if given == {"prompt"}:
        return plain_prompts.read_prompts(origin["prompt"])
    if given - {"repo", "head"} == {"pr"}:
        from reviewbench.intake.changes.pull_request import read_pull_request

        where = {"repo": origin["repo"], "head": origin["head"]}
        return [read_pull_request(origin["pr"], api_url=api_url, token_env=token_env, **where)]
    raise click.UsageError(
        "Give one of: --repo DIR --base REV --head REV; --patch FILE [--repo DIR --base REV]; "
        "--pr URL [--repo DIR] [--head REV]; --fixtures DIR; --prompt FILE|DIR."
    )


@click.command()
@study_argument
@click.option("--dry-run", is_flag=True, help="Show what would be sent, where, and at what cost. Send nothing.")
@jobs_option
@cap_option("the study's runs cost")
@arms_option
@cases_option
def run(folder: Path, dry_run: bool, jobs: int, cap: float | None, arms: tuple[str], cases: tuple[str]) -> None:
    """Do every run that the protocol still lacks. It is safe to stop, and to start again."""
    from reviewbench.runner.run_plan import make_plan
    from reviewbench.runner.run_preview import preview

    plan = make_plan(open_study(folder), arms, cases)
    for note in plan.notes:
        say(note)
    if not plan.slots:
        say("Nothing to run." if plan.notes else "Nothing to run: the study has every run that the protocol calls for.")
    elif dry_run:
        for text in preview(plan):
            say(text)
    else:
        carry_out(plan, jobs, cap, again=f"reviewbench run {folder}")
        say(f"Next: reviewbench dedup {folder}")


COMMANDS = [case, run]
