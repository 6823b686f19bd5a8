"""What a lead should do next."""

from dataclasses import dataclass

from reviewbench.domain.vocabulary import PENDING
from reviewbench.oversight.progress_counts import Status
from reviewbench.support.phrases import counted, excerpt

_INVITE = "invite STUDY NAME"


@dataclass(frozen=True)
class Team:
    size: int
    """People who can be expected to rate."""
    needed: int
    absent: list[str]
    """Those of them who have not been seen for a day."""
    unmatchable_cases: int
    """Every one of them has stepped back from these."""


def next_step(status: Status, team: Team) -> tuple[str, str]:
    """A sentence, and the command that goes with it."""
    pending, stuck = status.verdicts[PENDING], counted(status.stuck, "concern")
    work_is_left = pending or status.cases_to_match or status.scores_needed
    waiting = ""
    if team.absent:
        waiting = f" Not seen for a day: {excerpt(', '.join(team.absent))}. Revoke anyone who is not coming."
    steps = [
        (status.settled, "An interim look settled the study, so raters can stop. Read the results.", "report STUDY"),
        (
            not status.cases,
            "The study is empty. Freeze a change from git, or import findings that you already have.",
            "case STUDY --repo DIR --base REV --head REV",
        ),
        (status.runs_to_make, f"Make the {counted(status.runs_to_make, 'run')} that the protocol lacks.", "run STUDY"),
        (
            not status.runs and status.skipped,
            "No arm can review these cases. Add other cases, or import reviews of these.",
            "import STUDY FILE --arm ARM --case CASE",
        ),
        (not status.runs, "Name your arms in study.toml and run them, or import their findings.", "run STUDY"),
        (
            status.findings_to_deduplicate and (pending or status.cases_to_match),
            f"Deduplicate {counted(status.findings_to_deduplicate, 'new finding')}, to make cards for raters.",
            "dedup STUDY",
        ),
        (work_is_left and not team.size and not status.stuck, "Invite your raters.", _INVITE),
        (
            team.size < team.needed and (status.stuck > status.tiebreaks_needed or status.scores_needed),
            f"The protocol asks for {counted(team.needed, 'rater')}, and the study has {team.size}. "
            "Invite another rater, or lower raters in study.toml.",
            _INVITE,
        ),
        (
            status.stuck,
            f"Nobody is left to rate or break the tie on {stuck}. Invite another rater, have two raters who disagree "
            "look under Resolve, or close what is stuck as unresolved.",
            _INVITE,
        ),
        (
            pending and status.ratings_needed,
            f"Raters have {counted(status.ratings_needed, 'rating')} to give.{waiting}",
            "serve STUDY",
        ),
        (
            team.unmatchable_cases,
            f"All raters stepped back from {counted(team.unmatchable_cases, 'case')} still to match. Invite another.",
            _INVITE,
        ),
        (
            status.cases_to_match,
            f"Raters have {counted(status.cases_to_match, 'case')} to match.{waiting}",
            "serve STUDY",
        ),
        (
            status.scores_needed,
            f"Raters have {counted(status.scores_needed, 'review')} to score.{waiting}",
            "serve STUDY",
        ),
    ]
    finished = ("Rating is done. Read the results by arm, which is logged as a reveal.", "report STUDY")
    step, command = next(((step, command) for due, step, command in steps if due), finished)
    if status.skipped:
        step += (
            f" An arm skips {', and an arm skips '.join(dict.fromkeys(status.skipped))}. `run --dry-run` names the arm."
            " Looks and decisions wait for those reviews, so import them if you can."
        )
    return step, command
