"""What a lead should do next."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from reviewbench.domain.vocabulary import PENDING
from reviewbench.oversight.progress_counts import RatersPage, Status
from reviewbench.support.writing.phrases import counted, excerpt, joined

_INVITE = "invite STUDY NAME"
_MOST_NAMED = 8
_MOST_REASONS = 3


@dataclass(frozen=True)
class Team:
    size: int
    """People who can be expected to rate."""
    needed: int
    absent: list[str]
    """Those of them who have not been seen for a day."""
    unmatchable_cases: int
    """Every one of them has stepped back from these."""
    skip_reasons: list[str]
    """Why they passed on concerns that are now stuck, the commonest first."""


class NextStep(NamedTuple):
    sentence: str
    command: str
    other_command: str | None = None


def next_step(status: Status, team: Team) -> NextStep:
    pending, stuck = status.verdicts[PENDING], counted(status.stuck, "concern")
    work_is_left = pending or status.cases_to_match or status.scores_needed
    waiting = {page: _waiting(status, team, page) for page in RatersPage}
    close = "close STUDY" if status.stuck else None
    or_close = " Or close what is stuck as unresolved." if status.stuck else ""
    reasons = [f"“{excerpt(reason)}”" for reason in team.skip_reasons[:_MOST_REASONS]]
    why_skipped = f" Raters skipped some, saying {joined(reasons)}." if reasons else ""
    nobody_left = f"Nobody is left to rate or break the tie on {stuck}.{why_skipped}"
    other_work = waiting[RatersPage.RATE] or waiting[RatersPage.MATCH]
    meanwhile = other_work and f" There is other work to do meanwhile.{other_work}"
    steps: list[tuple[Any, ...]] = [
        (status.settled, "An interim look settled the study, so raters can stop. Read the results.", "report STUDY"),
        (
            status.candidates_to_confirm and not status.runs,
            f"Confirm {counted(status.candidates_to_confirm, 'candidate')} under Known defects before the runs.",
            "serve STUDY",
            "run STUDY" if status.runs_to_make else None,
        ),
        (
            not status.cases,
            "The study is empty. Freeze changes from git, or import findings that you already have.",
            "case STUDY --repo DIR --last 30",
        ),
        (status.runs_to_make, f"Make the {counted(status.runs_to_make, 'run')} that the protocol lacks.", "run STUDY"),
        (
            not status.runs and status.skipped,
            "No arm can review these cases. Add other cases, or import reviews of these.",
            "import STUDY FILE --arm ARM --case CASE",
        ),
        (not status.runs, "Add your arms, or import their findings.", "arm STUDY NAME --preset PRESET"),
        (
            status.findings_to_deduplicate and (pending or status.cases_to_match),
            f"Deduplicate {counted(status.findings_to_deduplicate, 'new finding')}, to make cards for raters.",
            "dedup STUDY",
        ),
        (work_is_left and not team.size and not status.stuck, "Invite your raters.", _INVITE),
        (
            team.size < team.needed and (status.stuck > status.tiebreaks_needed or status.scores_needed),
            f"The protocol asks for {counted(team.needed, 'rater')}, and the study has {team.size}. "
            f"Invite another rater, or lower raters in study.toml.{or_close}",
            _INVITE,
            close,
        ),
        (
            waiting[RatersPage.RESOLVE],
            f"{nobody_left} Raters can settle their own ties under Resolve."
            f"{waiting[RatersPage.RESOLVE]} You can also invite another rater.{or_close}{meanwhile}",
            "serve STUDY",
            close,
        ),
        (
            status.stuck,
            f"{nobody_left} Invite another rater.{or_close}{meanwhile}",
            _INVITE,
            close,
        ),
        (
            pending and status.ratings_needed,
            f"Raters have {counted(status.ratings_needed, 'rating')} to give.{waiting[RatersPage.RATE]}",
            "serve STUDY",
        ),
        (
            team.unmatchable_cases,
            f"All raters stepped back from {counted(team.unmatchable_cases, 'case')} still to match. Invite another.",
            _INVITE,
        ),
        (
            status.cases_to_match,
            f"Raters have {counted(status.cases_to_match, 'case')} to match.{waiting[RatersPage.MATCH]}",
            "serve STUDY",
        ),
        (
            status.scores_needed,
            f"Raters have {counted(status.scores_needed, 'review')} to score.{waiting[RatersPage.SCORE]}",
            "serve STUDY",
        ),
    ]
    finished = NextStep("Rating is done. Read the results by arm, which is logged as a reveal.", "report STUDY")
    step = next((NextStep(*fields) for due, *fields in steps if due), finished)
    if not status.skipped:
        return step
    skips = (
        f" An arm skips {', and an arm skips '.join(dict.fromkeys(status.skipped))}. `run --dry-run` names the arm."
        " Looks and decisions wait for those reviews, so import them if you can."
    )
    return step._replace(sentence=step.sentence + skips)


def _waiting(status: Status, team: Team, page: RatersPage) -> str:
    """The sentences that name who has work on this page, if anyone has."""
    names = [name for name, pages in status.waiting_for.items() if page in pages]
    if not names:
        return ""
    sentences = f" Waiting for {_listed(names)}."
    if absent := [name for name in names if name in team.absent]:
        sentences += f" Not seen for a day: {_listed(absent)}. Revoke anyone who is not coming."
    return sentences


def _listed(names: list[str]) -> str:
    shown = [excerpt(name) for name in names[:_MOST_NAMED]]
    if len(names) > _MOST_NAMED:
        shown.append(counted(len(names) - _MOST_NAMED, "other"))
    return joined(shown)
