"""The steps of a check, in order."""

from collections.abc import Collection, Mapping

from pydantic import ValidationError

from reviewbench.blinding.repeated_furniture import furniture_in, read_furniture
from reviewbench.domain.fields import explain
from reviewbench.domain.protocol.check_settings import CheckSettings
from reviewbench.regression.assistance import open_assistant, place_unknown
from reviewbench.regression.check_result import CheckResult
from reviewbench.regression.comparison import compare
from reviewbench.regression.judged_cases import read_judged_cases
from reviewbench.regression.recognition import recognise
from reviewbench.regression.rerunning import RerunOptions, plan_of, rerun
from reviewbench.regression.study_copy import StudyCopy
from reviewbench.smoke.smoke_scope import choose
from reviewbench.support.errors import UserError
from reviewbench.support.writing.phrases import counted


def check_arm(
    copy: StudyCopy,
    arm: str,
    options: RerunOptions,
    *,
    holdout: bool,
    only_cases: Collection[str],
    thresholds: Mapping[str, float],
) -> CheckResult:
    """Whatever can be refused is refused before the arm is run."""
    try:
        settings = CheckSettings.model_validate(copy.protocol.check.model_dump() | dict(thresholds))
    except ValidationError as error:
        raise UserError(explain(error)) from error
    scope = choose(copy, holdout=holdout, only_arms=[arm], only_cases=only_cases)
    plan, assistant = plan_of(copy, arm), open_assistant(copy)
    with copy.read() as connection:
        furniture = read_furniture(connection)
        judged, unfinished = read_judged_cases(connection, arm, scope.cases, furniture)
    if unfinished and not judged:
        raise UserError(
            f"No case that arm '{arm}' ran on is finished. Its findings must be matched to the case's references or, "
            f"where there are none, rated. See: reviewbench status {copy.folder}"
        )
    if not judged:
        raise UserError(f"Arm '{arm}' has no stored run on these cases, so there is nothing to compare it with.")

    reviews = rerun(plan, arm, judged, options, settings.max_failed_runs)
    texts = ((case_id, claim.text) for case_id, own in reviews.items() for _, claims in own for claim in claims)
    furniture |= furniture_in(texts)
    cases = [recognise(case, reviews[case.id], furniture) for case in judged]
    notes = place_unknown(assistant, cases, options.jobs) if assistant else []
    if unfinished:
        notes.append(f"Left out {counted(unfinished, 'case')} that people have not finished.")
    return compare(arm, cases, settings, notes + scope.notes)
