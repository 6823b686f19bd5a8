import pytest
from sqlalchemy import select

from reviewbench.concerns.dedup import deduplicate
from reviewbench.store.machine_answers import suggested_references
from reviewbench.store.tables import concerns
from tests.machine.support import answering, by_name, machine, numbers_of, ready_study, stored
from tests.rating.simulated import Rater, verdicts
from tests.runner.support import completion, rows
from tests.support import S, cli, finding, invoke

EMPTY, ZERO, LEAK = "An empty list crashes it.", "Division by zero is possible.", "The file handle stays open."
FINDINGS = [
    finding("alpha-1", EMPTY),
    finding("beta-1", ZERO, arm="beta"),
    finding("beta-2", LEAK, arm="beta"),
    finding("gamma-1", ZERO, arm="gamma"),
]
joins_paraphrases = answering(lambda shown: {"groups": [numbers_of(shown, EMPTY, ZERO)]})
restates = answering(lambda shown: {"restatement": f"It holds that {shown['claim'].lower()}"})


@pytest.fixture
def assisted(make_study, serve):
    def make(task, *replies, findings=FINDINGS, settings="", **tables):
        server = serve(*replies)
        protocol = machine(server, "assistant", settings=f'tasks = ["{task}"]\n{settings}')
        return ready_study(make_study, protocol, findings=findings, **tables), server

    return make


def places(study):
    return {name: (row.concern_id, row.confirmed) for name, row in by_name(study).items()}


def test_a_merge_is_only_proposed_and_twins_move_as_one(assisted):
    study, server = assisted("merge", joins_paraphrases)
    cli("assist", study.folder)

    now = places(study)
    assert now["alpha-1"][0] == now["beta-1"][0] != now["beta-2"][0]
    assert now["beta-1"] == now["gamma-1"] and now["alpha-1"][1] != now["beta-1"][1]
    rater = Rater(study, "rater-1")
    assert len(rater.rate_all(S)) == 2
    rater.save(rater.open())
    assert all(confirmed for _, confirmed in places(study).values())
    assert not any(arm in server.requests[0].prompt for arm in ("alpha", "beta", "gamma"))


def test_a_rated_concern_stays_and_gains_the_proposal(assisted):
    study, _ = assisted("merge", joins_paraphrases)
    rater = Rater(study, "rater-1")
    rater.rate(next(card for card in rater.deck() if card.claim == EMPTY), S)
    with study.write() as connection:
        connection.exec_driver_sql("DELETE FROM card_holds")
    home = places(study)["alpha-1"]
    cli("assist", study.folder)
    assert places(study)["alpha-1"] == home and places(study)["beta-1"] == (home[0], False)
    assert verdicts(study)[S] == 1


@pytest.mark.parametrize("how", ["held", "rated", "matched"])
def test_what_people_take_up_during_the_call_is_not_moved(assisted, how):
    def slow_reply(request):
        rater = Rater(study, "rater-1")
        rater.deck() if how == "held" else rater.rate_all(S)
        if how == "matched":
            rater.save(rater.open())
        return joins_paraphrases(request)

    study, _ = assisted("merge", slow_reply)
    before = places(study)
    assert "proposed for a merge: 0" in cli("assist", study.folder)
    assert places(study) == before


def test_imported_concerns_are_not_merged(assisted):
    study, server = assisted("merge", joins_paraphrases, findings=[row | {"concern": row["text"]} for row in FINDINGS])
    assert "Nothing to ask" in cli("assist", study.folder) and not server.requests


def test_a_case_is_asked_again_only_when_it_gains_a_claim(assisted, add_tables):
    study, server = assisted("merge", answering(lambda _: {"groups": []}))
    cli("assist", study.folder)
    cli("assist", study.folder)
    assert len(server.requests) == 1
    add_tables(study, findings=[finding("delta-1", "Sorting is unstable.", arm="delta")])
    assert "reviewbench dedup" in invoke("assist", study.folder).stderr
    deduplicate(study)
    cli("assist", study.folder)
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    "groups", ["[[1, 9]]", "[[0, 1]]", "[[1, 2], [2, 3]]", '[["1", "2"]]', "[[true, 2]]", "[1, 2]"]
)
def test_malformed_groups_move_nothing(assisted, groups):
    study, _ = assisted("merge", completion(f'{{"groups": {groups}}}'))
    before = places(study)
    assert invoke("assist", study.folder).exit_code == 1
    assert places(study) == before and not stored(study, "merge")
    assert [failure["cause"] for failure in stored(study, "failure")] == ["unparseable"]


def test_a_large_case_is_sent_in_pages(assisted):
    many = [finding(f"f{n}", " ".join(f"w{n}x{word}" for word in range(50)), path=f"f{n}.py") for n in range(6)]
    study, server = assisted(
        "merge", answering(lambda _: {"groups": []}), findings=many, settings="request_characters = 1000"
    )
    cli("assist", study.folder)
    assert sorted(name for answer in stored(study, "merge") for name in answer["findings"]) == sorted(by_name(study))
    assert len(server.requests) > 1


def test_reference_matches_are_suggestions_and_no_match(assisted):
    known = [{"case": "c1", "reference": "r1", "text": "The mean of nothing."}]
    suggests = answering(lambda shown: {"matches": [{"reference": 1, "claim": n} for n in numbers_of(shown, ZERO)]})
    study, server = assisted("references", suggests, references=known)
    cli("assist", study.folder)
    cli("assist", study.folder)

    (reference,), found = rows(study, "case_references"), by_name(study)
    with study.read() as connection:
        suggested = suggested_references(connection, reference.case_id)
    assert suggested == {reference.id: {found["beta-1"].id, found["gamma-1"].id}}
    assert stored(study, "references")[0]["matches"] == {"r1": ["beta-1", "gamma-1"]}
    assert not rows(study, "matches") and len(server.requests) == 1


def test_raters_see_the_restatement_and_the_original_is_kept(assisted):
    study, server = assisted("restate", restates, findings=[row | {"concern": row["text"]} for row in FINDINGS])
    assert "Restated: 4" in cli("assist", study.folder)
    found = by_name(study)
    assert (found["alpha-1"].restated_from, found["alpha-1"].text) == (EMPTY, EMPTY)
    assert found["beta-1"].wording == found["gamma-1"].wording
    assert all(card.claim.startswith("It holds that") for card in Rater(study, "rater-1").deck())
    with study.read() as connection:
        assert not any(connection.scalars(select(concerns.c.reviewed)))
    assert rows(study, "cases")[0].needs_matching
    cli("assist", study.folder)
    assert len(server.requests) == 3


def test_the_models_words_are_blinded_again(assisted):
    study, _ = assisted("restate", answering(lambda _: {"restatement": "**High:** As gamma sees it, **rows** leak."}))
    cli("assist", study.folder)
    found = by_name(study)
    assert found["alpha-1"].neutral_text == "As [name] sees it, rows leak."
    assert found["alpha-1"].wording != found["beta-1"].wording


def test_one_failure_leaves_the_whole_case_until_it_is_answered(assisted):
    study, server = assisted("restate", completion('{"restatement": " "}'), restates)
    assert "Restated: 0" in cli("assist", study.folder)
    assert not any(row.restated_from for row in by_name(study).values())
    assert "Restated: 4" in cli("assist", study.folder)
    assert len(server.requests) == 4


def test_a_case_that_a_rater_opens_meanwhile_is_not_restated(assisted):
    def slow_reply(request):
        Rater(study, f"rater-{len(server.requests)}").deck()
        return restates(request)

    study, server = assisted("restate", slow_reply)
    assert "Not restated: 1 case" in cli("assist", study.folder)
    assert by_name(study)["alpha-1"].neutral_text == EMPTY


def test_a_later_arm_is_restated_like_the_others(assisted, add_tables):
    study, server = assisted("restate", restates)
    cli("assist", study.folder)
    Rater(study, "rater-1").rate_all(S)
    add_tables(study, findings=[finding("delta-1", LEAK, arm="delta"), finding("delta-2", "Too slow.", arm="delta")])
    deduplicate(study)
    cli("assist", study.folder)

    found = by_name(study)
    assert places(study)["delta-1"] == places(study)["beta-2"]
    assert found["delta-1"].neutral_text == found["beta-2"].neutral_text and found["delta-1"].restated_from == LEAK
    assert found["delta-2"].neutral_text == "It holds that too slow." and len(server.requests) == 4
