import json

from reviewbench.analysis.study_report import build_report
from reviewbench.domain.vocabulary import EventKind
from reviewbench.store.events import log_event
from tests.analysis.studies import generated_tables
from tests.support import S, U, cli, cli_json, finding, rating


def caveats(study):
    return {caveat["code"]: caveat for caveat in cli_json("report", study.folder)["validity"]}


def amend(study, text):
    with (study.folder / "study.toml").open("a") as file:
        file.write(f"\n{text}\n")


def test_a_sound_study_is_not_accused(make_study):
    found = caveats(make_study(protocol='baseline = "reviewer-01"', **generated_tables(cases=20)))
    assert found.keys() <= {"incomplete_runs", "excluded_runs"}


def test_weak_runs_are_counted_by_arm(make_study):
    runs = [
        {"case": "c1", "arm": "a", "status": "timeout", "seconds": 9},
        {"case": "c1", "arm": "a", "repetition": 2, "treatment_delivered": "false"},
        {"case": "c1", "arm": "b"},
        {"case": "c2", "arm": "b", "status": "excluded", "exclusion_reason": "dirty checkout"},
    ]
    found = caveats(make_study(runs=runs))
    assert {code: caveat["count"] for code, caveat in found.items()} == {
        "too_few_cases": 1, "missing_runs": 2, "uneven_repetitions": 1, "incomplete_runs": 1, "excluded_runs": 1,
        "treatment_not_delivered": 1, "untimed_runs": 2,
    }  # fmt: skip
    assert "b for “dirty checkout” (1)" in found["excluded_runs"]["sentence"]


def test_marked_ratings_and_logged_doubts_are_reported(make_study):
    flags = dict.fromkeys(("simulated", "after_reveal", "after_matching", "not_blind"), "true")
    study = make_study(1, findings=[finding("f1", late="true")], ratings=[rating("f1", "rater-1", S, **flags)])
    cli("report", study.folder)
    with study.write() as connection:
        log_event(connection, EventKind.MATCHING, case="c1")
        log_event(connection, EventKind.CARD_FLAGGED, "rater-1", finding="f1", reason="It signs its name.")
    expected = {f"ratings_{flag}" for flag in flags} | {
        "late_findings",
        "single_rater",
        "matching_after_reveal",
        "flagged_cards",
    }
    assert caveats(study).keys() >= expected
    assert "simulated" in " ".join(cli("report", study.folder).splitlines()[:4])


def test_a_rule_written_after_a_reveal_is_marked_and_one_written_before_is_not(make_study):
    study = make_study(protocol='baseline = "alpha"', findings=[finding("f1")])
    amend(study, "[adoption]")
    assert "No reason was given" in caveats(study)["amendment"]["sentence"]
    assert not build_report(study).rule.after_reveal

    amend(study, "min_precision = 0.1")
    cli("amend", study.folder, "A lower bar")
    assert "A lower bar" in caveats(study)["amendment"]["sentence"]
    assert build_report(study).rule.after_reveal
    assert "changed after a reveal" in cli("report", study.folder)


def test_a_holdout_is_used_once_the_study_changes_after_its_reveal(make_study, add_tables):
    study = make_study(cases=[{"case": "c1", "split": "holdout"}], findings=[finding("f1")])
    assert "holdout_revealed" in caveats(study)
    assert "holdout_used" not in caveats(study)
    add_tables(study, findings=[finding("f2", arm="tuned")])
    assert "holdout_used" in caveats(study)


def test_only_differences_that_the_protocol_does_not_name_are_undeclared(make_study):
    runs = [
        {"case": "c1", "arm": "a", "model": "m1", "configuration": json.dumps({"temperature": 0, "notes": "x"})},
        {"case": "c1", "arm": "b", "model": "m2", "configuration": json.dumps({"temperature": 1})},
        {"case": "c1", "arm": "b", "repetition": 2, "model": "m3", "configuration": json.dumps({"temperature": 1})},
    ]
    described = caveats(make_study(protocol='baseline = "a"\nintended_difference = "Same model."', runs=runs))
    assert described["undeclared_differences"]["sentence"].endswith(": model, temperature.")
    found = caveats(make_study(protocol='baseline = "a"\nintended_difference = ["model"]', runs=runs))
    assert found["undeclared_differences"]["sentence"].endswith(": temperature.")
    assert found["changed_settings"]["sentence"].endswith(": model.")


def test_raters_who_mostly_agree_but_no_better_than_chance_are_reported(make_study):
    findings = [finding(f"f{at}") for at in range(50)]
    ratings = [rating(f"f{at}", f"rater-{n}", U if at % 12 == n else S) for at in range(50) for n in (1, 2)]
    found = caveats(make_study(findings=findings, ratings=ratings))
    assert "chance_agreement" in found and "low_agreement" not in found


def test_references_that_came_after_the_runs_or_a_reveal_are_reported(make_study, add_tables):
    def references(name, case="c1"):
        return [{"case": case, "reference": name, "text": "A defect."}]

    study = make_study(findings=[finding("f1")], references=references("r1"))
    add_tables(study, references=references("r2"))
    assert caveats(study)["late_references"]["count"] == 1
    add_tables(study, references=references("r3"))
    add_tables(study, findings=[finding("f2", case="c2")], references=references("r1", "c2"))
    found = caveats(study)
    assert (found["late_references"]["count"], found["references_after_reveal"]["count"]) == (1, 1)


def test_a_defect_that_is_serious_only_by_a_tie_is_counted(make_study):
    grades = {"f1": ("high", "low"), "f2": ("critical", "high"), "f3": ("medium", "low")}
    ratings = [
        rating(name, f"rater-{at}", S, severity=severity)
        for name, given in grades.items()
        for at, severity in enumerate(given)
    ]
    found = caveats(make_study(findings=list(map(finding, grades)), ratings=ratings))
    assert found["disputed_severity"]["sentence"].endswith("graded lower: 1 of 2.")


def test_one_answer_to_many_repeats_is_not_hasty(make_study, tmp_path):
    findings = [
        finding(f"f{message}-{line}", text=f"Message {message}.", path="a.py", line=line)
        for message in range(10)
        for line in range(1, 21)
    ]
    study = make_study(1, findings=findings, ratings=[rating(row["finding"], "r", S, seconds=1) for row in findings])
    (rater,) = build_report(study).agreement.raters
    assert (rater.ratings, rater.median_seconds, rater.too_fast) == (200, 20, False)
    cli("export", study.folder, tmp_path / "public")
    assert "very fast:" not in (tmp_path / "public/report.html").read_text(encoding="utf-8")
