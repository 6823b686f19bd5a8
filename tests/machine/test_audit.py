import itertools
import json

import pytest

from reviewbench.analysis.study_report import build_report
from reviewbench.rating.cards.answers import Answer, Answers
from reviewbench.rating.rubric.review_scoring import ReviewsRequest, next_reviews
from tests.machine.support import answering, machine, ready_study
from tests.rating.simulated import Rater, save_answers
from tests.runner.support import completion, edit_protocol
from tests.support import S, U, X, cli, cli_json, finding, invoke, rating

OPPOSITE = {S: U, U: S}


def truth(claim):
    return claim.split()[1]


@pytest.fixture
def rated(make_study, serve):
    """Two arms, each with a true claim and a false one on every case. A claim's text tells the judge which."""

    def make(judge, cases=30, *, rate=True, model="prices = { input = 10, output = 100 }"):
        names = [(case, arm, verdict) for case in range(cases) for arm in ("alpha", "beta") for verdict in (S, U)]
        rows = [
            finding(f"{c}{arm}{v}", f"{'Left' if arm == 'alpha' else 'Right'} {v} {c}", case=f"c{c}", arm=arm)
            for c, arm, v in names
        ]
        tables = {"findings": [row | {"concern": row["finding"]} for row in rows]}
        if rate:
            tables["ratings"] = [rating(f"{c}{arm}{v}", "rater-1", v) for c, arm, v in names]
        server = serve(answering(lambda shown: {"verdict": judge(shown["claim"])}))
        return ready_study(make_study, machine(server, "judge", model=model), **tables), server

    return make


def audit(study):
    return build_report(study).judges


def judged(study):
    cli("judge", study.folder, "--jobs", 4)
    (judge,) = audit(study)
    return judge


def test_there_is_no_audit_before_an_answer(rated):
    study, _ = rated(lambda _: "maybe", 1)
    invoke("judge", study.folder)
    assert audit(study) == []


def test_a_judge_that_agrees_is_trusted(rated):
    judge = judged(rated(truth)[0])
    assert (judge.agreement.observed, judge.agreement.alpha.value, judge.agreement.ac1.value) == (1, 1, 1)
    assert judge.trusted and judge.cost_usd.value == pytest.approx(120 * 0.02)
    assert all(arm.bias.low < arm.bias.value == 0 < arm.bias.high for arm in judge.by_arm.values())


def test_a_bias_of_the_whole_margin_must_be_ruled_out_and_not_merely_unproven(rated):
    flattered = itertools.islice(itertools.repeat(S), 6)
    judge = judged(
        rated(lambda claim: next(flattered, U) if claim.startswith("Left") and truth(claim) == U else truth(claim))[0]
    )
    assert judge.by_arm["alpha"].bias.value == pytest.approx(0.1) and not judge.trusted
    assert judged(rated(truth, 10)[0]).trusted is None


def test_a_judge_that_flatters_one_arm_is_found_out(rated):
    judge = judged(rated(lambda claim: S if claim.startswith("Left") else truth(claim))[0])
    assert judge.confusion == {S: {S: 60, U: 0, X: 0}, U: {S: 30, U: 30, X: 0}, X: {S: 0, U: 0, X: 0}}
    assert judge.agreement.observed == 0.75
    assert judge.agreement.alpha.value == pytest.approx(1 - 0.25 / (2 * 150 * 90 / (240 * 239)))
    alpha, beta = judge.by_arm["alpha"], judge.by_arm["beta"]
    assert (alpha.people_precision.value, alpha.judge_precision.value, alpha.bias.value) == (0.5, 1, 0.5)
    assert alpha.bias.low > 0 and beta.bias.value == 0
    assert judge.trusted is False and "alpha by +50.0 points" in judge.summary and "beta" not in judge.summary


def test_a_judge_that_disagrees_evenly_is_not_trusted(rated):
    judge = judged(rated(lambda claim: OPPOSITE[truth(claim)], 10)[0])
    assert judge.trusted is False and judge.by_arm["alpha"].bias.value == 0


def test_few_families_give_no_interval_and_no_trust(rated):
    judge = judged(rated(truth, 3)[0])
    assert judge.trusted is None and judge.by_arm["alpha"].bias.low is None
    assert "case families" in judge.by_arm["alpha"].bias.reason


def test_undefined_figures_are_null_with_a_reason(rated):
    judge = judged(rated(truth, 1, rate=False, model="")[0])
    assert (judge.cards, judge.judged, judge.agreement.concerns, judge.trusted) == (4, 4, 0, None)
    for figure in (judge.agreement.alpha, judge.agreement.ac1, judge.by_arm["beta"].bias, judge.cost_usd):
        assert figure.value is None and figure.reason
    json.dumps(judge.model_dump(), allow_nan=False)


def test_each_model_is_audited_apart_with_its_failures(rated):
    study, server = rated(truth, 1)
    cli("judge", study.folder)
    edit_protocol(study, "helper-1", "helper-2")
    server.replies[:] = [completion("No."), completion('{"verdict": "unresolved"}')]
    cli("judge", study.folder)
    first, second = audit(study)
    assert (first.judged, first.failures, first.agreement.observed) == (4, {}, 1)
    assert (second.judged, second.failures, second.agreement.observed) == (3, {"unparseable": 1}, 0)
    assert second.by_arm["alpha"].bias.value is None and second.cost_usd.value == pytest.approx(0.08)


def test_the_report_shows_both_audits_and_a_private_export_keeps_them(make_study, serve, tmp_path):
    server = serve(answering(lambda shown: {"verdict": U} if "claim" in shown else {"scores": {"accuracy": 5}}))
    protocol = '[rubric.criteria]\naccuracy = "Is it right?"\n' + machine(server, "judge")
    study = ready_study(make_study, protocol, findings=[finding("f1")], ratings=[rating("f1", "rater-1", S)])
    rater = Rater(study, "rater-1")
    (review,) = next_reviews(study, rater.person, ReviewsRequest(may_lock=True)).cards
    save_answers(study, rater.person, Answers(answers=[Answer(id="a", ticket=review.ticket, scores={"accuracy": 3})]))
    cli("judge", study.folder)

    report = cli_json("report", study.folder)
    assert (report["arms"]["alpha"]["precision"]["value"], report["judges"][0]["confusion"][S][U]) == (1, 1)
    assert report["rubric"]["arms"]["alpha"]["criteria"]["accuracy"]["mean"]["value"] == 3
    assert report["rubric"]["judges"]["helper-1"]["accuracy"]["bias"]["alpha"]["value"] == 2
    assert "CAN THE MODEL JUDGE BE TRUSTED?" in cli("report", study.folder, "--full")

    cli("export", study.folder, tmp_path / "public")
    assert not any(b"helper-1" in path.read_bytes() for path in (tmp_path / "public").iterdir())
    cli("export", study.folder, tmp_path / "private", "--private")
    copy = make_study()
    for _ in range(2):
        cli("import", copy.folder, tmp_path / "private")
    assert cli_json("report", copy.folder) == report

    protocol_file = study.folder / "study.toml"
    protocol_file.write_text(protocol_file.read_text().replace("Is it right?", "Is it polite?"))
    assert not cli_json("report", study.folder)["rubric"]["judges"]
