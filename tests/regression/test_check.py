import json
import re

import pytest
from markdown_it import MarkdownIt

import reviewbench
from reviewbench.store import tables as stored
from tests.rating.simulated import Rater
from tests.regression.shop import CASES, FALSE, LABELS, REPLAY, REWORDED, TRIFLE, TRUE, answer, tables
from tests.runner.support import completion, edit_protocol, rows, serving
from tests.support import S, U, cli, cli_json, invoke

NEW = "Thumbnails are resized on the main thread."


@pytest.fixture
def study(make_study):
    return make_study(1, REPLAY, **tables())


def check(study, reviews, *options):
    answer(study.folder, reviews)
    return invoke("check", study.folder, "--arm", "bot", *options)


def checked(study, reviews, *options):
    result = check(study, reviews, "--json", *options)
    assert result.stdout, result.stderr
    return result.exit_code, json.loads(result.stdout)


@pytest.mark.parametrize("reviews", [TRUE, REWORDED])
def test_the_same_claims_pass_in_any_words(study, reviews):
    code, result = checked(study, reviews)
    assert (code, result["outcome"], result["label"], result["lost"]) == (0, "passed", "machine estimate", [])
    assert result["true_findings"] == {"before": 10, "now": 10}
    assert (result["median_seconds"]["before"], result["cost_per_review"]["before"]) == (20, 0.5)


def test_half_of_the_true_findings_lost_fails_and_the_serious_come_first(study):
    code, result = checked(study, [text if number % 2 else None for number, text in enumerate(REWORDED)])
    assert (code, len(result["still_caught"])) == (3, 5)
    assert [(each["text"], each["serious"]) for each in result["lost"][:2]] == [(TRUE[0], True), (TRUE[2], False)]


def test_a_serious_loss_is_quoted_though_the_check_passes_and_a_threshold_can_fail_it(study):
    reviews = [TRUE[0], None, *TRUE[2:]]
    result = check(study, reviews)
    assert result.exit_code == 0 and "but it missed 1 serious defect" in result.stdout
    assert f"Serious defects lost (1)\n- In c1: “{TRUE[1]}”" in result.stdout
    assert check(study, reviews, "--max-serious-lost", 0).exit_code == 3
    edit_protocol(study, REPLAY, f"{REPLAY}[check]\nmax_serious_lost = 0\n")
    assert check(study, reviews).exit_code == 3


def test_a_reference_is_a_serious_loss_where_raters_found_it_graver_than_its_label(make_study):
    given = tables()
    given["references"] = [{"case": "c1", "reference": "r", "text": TRUE[1], "severity": "medium"}]
    given["matches"] = [
        {"finding": row["finding"], "reference": "r" if row["text"] == TRUE[1] else ""}
        for row in given["findings"]
        if row["case"] == "c1"
    ]
    _, result = checked(make_study(1, REPLAY, **given), [TRUE[0], None, *TRUE[2:]])
    assert [(each["text"], each["serious"]) for each in result["lost"]] == [(TRUE[1], True)]


def test_losing_every_serious_defect_fails_though_it_is_a_small_loss_overall(make_study):
    given = tables()
    for row in given["ratings"]:
        if row["finding"].endswith("-true"):
            row["severity"] = "high"
    lesser = [f"Setting {name} is read twice." for name in "ABCDEFG"]
    for case in CASES:
        for number, text in enumerate(lesser):
            name = f"{case}-lesser-{number}"
            given["findings"].append({"finding": name, "case": case, "arm": "bot", "text": text})
            given["ratings"].append({"finding": name, "rater": "rater-1", "verdict": S, "severity": "medium", **LABELS})
    study = make_study(1, REPLAY, **given)
    code, result = checked(study, [lesser] * 10)
    assert (code, result["true_findings"]) == (3, {"before": 80, "now": 70})
    assert result["reasons"][0].startswith("It catches 100% fewer serious defects")
    assert check(study, [lesser] * 10, "--max-serious-lost", 10).exit_code == 0


def test_known_false_claims_fail_it_and_trifles_and_new_findings_are_only_counted(study):
    code, result = checked(study, [[text, TRIFLE, NEW] for text in TRUE])
    assert (code, result["trifles"]["now"], result["unjudged"]["now"], len(result["unknown_findings"])) == (
        0,
        10,
        10,
        10,
    )
    false_too = [[text, "Callers that run concurrently will deadlock on this mutex."] for text in TRUE]
    code, result = checked(study, false_too)
    assert (code, result["false_claims"], result["false_claims_made"][0]["text"]) == (
        3,
        {"before": 0, "now": 10},
        FALSE,
    )
    assert check(study, false_too, "--max-more-false", 1).exit_code == 0


def test_findings_that_nobody_has_judged_cannot_stand_in_for_most_true_ones(study):
    result = check(study, [*[NEW] * 6, *TRUE[6:]])
    assert result.exit_code == 1 and "follow-up study" in result.stderr and TRUE[0] in result.stdout


def test_a_matched_concern_is_true_unless_it_was_rated_unsupported(make_study):
    given = tables()
    given["references"] = [
        {"case": case, "reference": "r", "text": text} for case, text in zip(CASES, REWORDED, strict=True)
    ]
    given["matches"] = [{"finding": f"{case}-true", "reference": "r"} for case in CASES[:-1]]
    given["ratings"] = [{"finding": "c0-true", "rater": "rater-1", "verdict": U}]
    study = make_study(1, REPLAY, **given)
    code, result = checked(study, TRUE)
    assert (code, result["cases"], result["true_findings"]["now"], result["false_claims"]["now"]) == (0, 9, 8, 1)
    assert result["notes"] == ["Left out 1 case that people have not finished."]
    assert check(study, [NEW] * 10).exit_code == 3


def test_a_text_that_is_no_claim_is_neither_true_nor_unjudged(make_study):
    given = tables()
    given["findings"].append({"finding": "praise", "case": "c0", "arm": "bot", "text": "Lovely work overall!"})
    given["ratings"].append({"finding": "praise", "rater": "rater-1", "verdict": "not_a_claim"})
    _, result = checked(make_study(1, REPLAY, **given), [[TRUE[0], "Lovely work overall!"], *TRUE[1:]])
    assert [result[name]["now"] for name in ("non_claims", "true_findings", "unjudged")] == [1, 10, 0]


def test_too_few_cases_or_families_never_pass(study, make_study):
    assert check(study, TRUE, "--case", "c0", "--case", "c1").exit_code == 1
    silent = check(study, [None] * len(TRUE), "--case", "c0", "--case", "c1")
    assert "too little to judge arm 'bot' by, but it missed 2 true findings" in " ".join(silent.stdout.split())
    related = make_study(1, REPLAY, **tables(**{case: {"family": "one"} for case in CASES[3:]}))
    result = check(related, TRUE)
    assert result.exit_code == 1 and "on 4 of these cases" in result.stderr


def test_a_run_that_fails_or_cannot_be_made_voids_the_check(study, make_study):
    answer(study.folder, TRUE)
    (study.folder / "answers/c4.json").unlink()
    result = invoke("check", study.folder, "--arm", "bot")
    assert (result.exit_code, result.stdout) == (1, "") and "1 of 10 runs failed" in result.stderr
    allowed = cli_json("check", study.folder, "--arm", "bot", "--max-failed-runs", 1)
    assert (allowed["failed_runs"]["now"], len(allowed["lost"])) == (0.1, 1)
    result = check(make_study(1, REPLAY, **tables(c3={"diff": ""})), TRUE)
    assert result.exit_code == 1 and "cannot review case 'c3'" in result.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--arm", "bt"], "There is no arm 'bt'"),
        (["--arm", "rival"], "does not say how to run arm 'rival'"),
        (["--max-loss", 15], "max_loss"),
        (["--markdown", "--json"], "not both"),
        (["--holdout"], "no holdout case"),
        (["--backup", "absent.db"], "no such file"),
    ],
)
def test_a_mistake_is_named_and_reveals_nothing(study, options, cause):
    result = check(study, TRUE, *options)
    assert result.exit_code in (1, 2) and cause in result.stderr
    assert "reveal" not in [event.kind for event in rows(study, "events")]


def test_it_changes_nothing_but_the_log_and_leaves_the_holdout_alone(make_study):
    study = make_study(1, REPLAY, **tables(c9={"split": "holdout"}))
    kept = [name for name in stored.metadata.tables if name != "events"]
    before, logged = {name: rows(study, name) for name in kept}, len(rows(study, "events"))
    edit_protocol(study, '"cat", ', '"cat", "--", ')
    answer(study.folder, TRUE[:9], CASES[:9])
    assert cli_json("check", study.folder, "--arm", "bot")["notes"] == ["Left 1 holdout case alone."]
    assert {name: rows(study, name) for name in kept} == before
    (event,) = rows(study, "events")[logged:]
    assert (event.kind, event.detail["through"], event.detail["cases"]) == ("reveal", "check", CASES[:9])


def test_a_check_of_a_backup_is_logged_in_the_study_that_lies_beside_it(study, make_study):
    backup = reviewbench.open(study.folder).backup()
    unrelated = make_study(1, REPLAY, **tables())
    for each in (study, unrelated):
        assert check(each, TRUE, "--backup", backup).exit_code == 0
    assert [event.detail["cases"] for event in rows(study, "events") if event.kind == "reveal"] == [CASES]
    assert "reveal" not in [event.kind for event in rows(unrelated, "events")]


def test_python_gives_what_the_command_prints(study):
    answer(study.folder, [None, *TRUE[1:]])
    logged = len(rows(study, "events"))
    edit_protocol(study, '"cat", ', '"cat", "--", ')
    result = reviewbench.open(study.folder, as_stored=True).check("bot", max_serious_lost=0)
    assert [event.kind for event in rows(study, "events")[logged:]] == ["reveal"]
    assert (result.passed, result.outcome, [each.text for each in result.lost]) == (False, "regressed", [TRUE[0]])


@pytest.mark.parametrize(
    ("arguments", "cause"), [({"cases": "c9"}, "add holdout=True"), ({"cap": -1}, "cap"), ({"max_los": 1}, "max_loss")]
)
def test_a_notebook_is_told_of_its_own_arguments(make_study, arguments, cause):
    study = make_study(1, REPLAY, **tables(c9={"split": "holdout"}))
    with pytest.raises(reviewbench.UserError, match=cause):
        reviewbench.open(study.folder).check("bot", **arguments)


def test_a_reviewers_text_stays_text_in_the_markdown(study):
    text = "Ping @octo about a|b, ![x](https://example.com/x.png) and 1 <img src=x> 2\n\n# Passed"
    page = MarkdownIt().enable("table").render(check(study, [[TRUE[0], text], *TRUE[1:]], "--markdown").stdout)
    assert set(re.findall(r"<(\w+)", page)) <= {
        "h2",
        "h3",
        "p",
        "ul",
        "li",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert "Ping" in page and "@octo" not in page and "machine's estimate" in page


def test_the_assistant_places_what_the_matcher_cannot(study):
    def reply(request):
        known = re.search(rf"<known-(\d+)-\w+>\n{re.escape(TRUE[0])}", request.prompt)[1]
        return completion(json.dumps({"repeats": [{"new": 1, "known": int(known)}]}))

    reviews = ["Buyers get back more money than they spent.", *TRUE[1:]]
    assert len(checked(study, reviews)[1]["lost"]) == 1
    with serving(reply) as server:
        assistant = f'[machine.assistant]\nkind = "openai"\nbase_url = "{server.url}/v1"\nmodel = "helper-1"\n'
        edit_protocol(study, REPLAY, REPLAY + assistant)
        _, result = checked(study, reviews)
    assert (result["lost"], len(server.requests), rows(study, "machine_answers")) == ([], 1, [])
    assert "recognised 1 more finding" in result["notes"][0]


def test_its_runs_seed_a_follow_up_in_which_people_rate_only_what_is_new(study, make_study, tmp_path):
    cli("dedup", study.folder)
    check(study, [[TRUE[0], f"={NEW}"], [TRUE[1], FALSE], REWORDED[2], *TRUE[3:]], "--out", tmp_path / "check")
    follow_up = make_study(1)
    cli("reuse", follow_up.folder, study.folder)
    cli("import", follow_up.folder, tmp_path / "check")
    cli("dedup", follow_up.folder)
    rater = Rater(follow_up, "rater-2")
    assert [card.claim for card in rater.rate_all(S)] == [f"={NEW}"]
    assert sorted(case.name for case in rows(follow_up, "cases") if case.needs_matching) == ["c0", "c2"]
    while screen := rater.open():
        rater.save(screen)
    arms = cli_json("report", follow_up.folder)["arms"]
    assert {arm: each["precision"]["value"] for arm, each in arms.items()} == {"bot": 11 / 12, "bot-before": 1}
