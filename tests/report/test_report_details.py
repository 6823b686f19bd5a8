"""The sections after the summary agree with `status`, and show nothing that only the store understands."""

import re

import pytest

from reviewbench.analysis.study_report import build_report
from reviewbench.demo.build import build_sample
from reviewbench.domain.vocabulary import KNOWN_DEFECT, PENDING
from tests.analysis.test_default_rule import BUGS, tables
from tests.rating.test_matching import proposed_study
from tests.report.test_summary import RULE, page, said
from tests.support import S, cli, cli_json, finding, rating

GENERATED = re.compile(r"\b(?=[a-f]*\d)[0-9a-f]{8,}\b")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    study = build_sample(tmp_path_factory.mktemp("demo") / "sample")
    yield study
    study.engine.dispose()


def assert_counts_agree(study):
    status, report = cli_json("status", study.folder), build_report(study)
    (sentence,) = (caveat.sentence for caveat in report.validity if caveat.code == "pending")
    assert report.size.concerns == status["concerns"]
    assert sentence.endswith(f": {status['verdicts'][PENDING]} of {status['concerns']}.")


def test_the_demo_has_one_count_of_concerns(demo):
    assert_counts_agree(demo)


def test_a_proposed_merge_leaves_one_count_of_concerns(make_study):
    assert_counts_agree(proposed_study(make_study, raters=2))


def test_a_text_that_is_no_claim_leaves_one_count_of_concerns(make_study):
    ratings = [rating("f1", "rater-1", S), rating("f2", "rater-1", "not a claim")]
    study = make_study(1, findings=[finding(f"f{at}") for at in (1, 2, 3)], ratings=ratings)
    assert_counts_agree(study)
    assert "1 pending); 1 not a claim" in cli("status", study.folder)


def test_no_hash_or_generated_name_is_shown(demo, make_study, tmp_path):
    rows = [{"case": "c1", "arm": arm, "text": f"The {arm} way fails."} for arm in ("old", "new")]
    for study in (demo, make_study(1, RULE, findings=rows)):
        shown = page(study, tmp_path)
        shown.strip_tags(["style", "script"])
        assert not GENERATED.findall(shown.body.text(separator=" ") + said(study, "--full"))


def test_cases_picked_for_a_known_defect_raise_a_caveat_and_stand_apart(make_study):
    made = tables(lambda at: BUGS if at < 2 else ["bug0"], cases=range(6))
    made["cases"] = [{"case": f"c{at}", "kind": KNOWN_DEFECT if at < 2 else ""} for at in range(6)]
    study = make_study(1, RULE, **made)
    kinds = [group for group in build_report(study).groups if group.by == "kind"]
    found = {group.name: (group.cases, group.arms["old"].supported_per_case.value) for group in kinds}
    assert found == {KNOWN_DEFECT: (2, 3), "everyday": (4, 1)}
    text = said(study)
    assert "Changes picked for having a bug: 2." in text and "picked for having a defect: 2 of 6" in text
    assert "By kind of case" in text
