from reviewbench.runner.attempt import Slot
from reviewbench.runner.dispatch.unstored_runs import run_unstored
from reviewbench.runner.run_plan import plan_of_arms
from reviewbench.support.failures import Stop
from tests.runner.support import FINDING, completion, model_arm, reply, rows


def run(study, times, **options):
    plan = plan_of_arms(study)
    with study.read() as connection:
        brief = plan.brief(connection, 1)
    return run_unstored(plan, [(Slot(1, "m", n + 1), brief) for n in range(times)], **options)


def test_runs_are_made_and_nothing_is_stored(study_of, serve):
    study = study_of(model_arm(serve(completion())))
    events = rows(study, "events")
    made = run(study, 3, jobs=2)
    assert [(each.run.repetition, each.review.claims[0].text) for each in made.runs] == [
        (n, FINDING["text"]) for n in (1, 2, 3)
    ]
    assert (made.stop, rows(study, "runs"), rows(study, "events")) == (None, [], events)


def test_the_cap_holds(study_of, serve):
    made = run(study_of(model_arm(serve(completion()), "prices = { per_run = 1 }")), 5, jobs=4, cap=2.5)
    assert (len(made.runs), made.cost_usd, made.stop.cause) == (2, 2, Stop.SPENDING_CAP)


def test_a_wrong_key_stops_the_work_and_is_no_run(study_of, serve):
    made = run(study_of(model_arm(serve(reply({}, 401)))), 2)
    assert (made.runs, made.stop.cause) == ([], Stop.WRONG_KEY)


def test_the_protocols_reruns_apply(study_of, serve):
    rule = 'retries = 0\n[[collection.exclusions]]\ncode = "outage"\ncauses = ["server_error"]'
    made = run(study_of(model_arm(serve(reply({}, 500), completion(), reply({}, 500)), rule)), 2)
    assert [each.run.status for each in made.runs] == ["completed", "failed"]
