import json
import sys

import pytest
from sqlalchemy import select

from reviewbench.domain.vocabulary import KNOWN_DEFECT, Role
from reviewbench.rating.code.case_overview import CaseRequest, case_overview
from reviewbench.rating.code.code_listing import ListingRequest, list_code
from reviewbench.rating.code.code_search import SearchRequest, search_code
from reviewbench.store.tables import cases, ratings, references
from reviewbench.study import Study
from reviewbench.support.errors import UserError
from tests.mining.histories import MEAN, START, Lead
from tests.rating.simulated import Rater
from tests.support import S, cli, finding


def rows(study, table):
    with study.read() as connection:
        return connection.execute(select(table).order_by(table.c.id)).all()


@pytest.fixture
def lead(project, study):
    """With one candidate to decide on."""
    project.with_mean()
    project.fix_mean()
    project.mine(study)
    return Lead(study)


def review(study, add_tables):
    add_tables(study, findings=[finding("f1", "It divides by zero.", case=rows(study, cases)[0].name)])
    cli("dedup", study.folder)


def freeze_by_hand(project, study, *options):
    cli("case", study.folder, "--repo", project.folder, "--base", "HEAD~2", "--head", "HEAD~", "--id", "c1", *options)


def test_the_case_is_the_whole_pull_request_and_the_reference_is_at_its_head(project, study):
    project.commit("Start", {"cart.py": START})
    project.git("checkout", "-qb", "mean")
    project.commit("Work", {"cart.py": MEAN})
    head = project.commit("More work", {"cart.py": f"TAX = 2\n{MEAN}", "other.py": "a = 1\n"})
    project.git("checkout", "-q", "main")
    project.commit("Meanwhile", {"third.py": "b = 1\n"})
    project.merge("mean", 7, "Show the mean price")
    fix = project.fix_mean()
    project.mine(study)
    (lead := Lead(study)).rule("accepted")

    [case], [reference] = rows(study, cases), rows(study, references)
    assert (case.kind, case.head, case.title) == (KNOWN_DEFECT, head, "Show the mean price")
    assert "other.py" in case.diff and "third.py" not in case.diff
    assert (reference.path, reference.line, reference.severity, reference.fix_commit) == ("cart.py", 7, "high", fix)
    assert "SECRET_STORY" in reference.fix_message and "LATER_SECRET" in reference.fix_diff
    lead.take_back()
    assert rows(study, cases) == rows(study, references) == []
    assert lead.screen().candidate.text == "An empty cart divides by zero."


def test_a_script_accepts_only_the_stated_and_only_once(project, study):
    culprit = project.with_mean()
    project.fix_mean(f"Guard\n\nFixes: {culprit}")
    project.commit("Add tax", {"tax.py": "RATE = 20\n"})
    project.commit("Fix the rate", {"tax.py": "RATE = 0.2\n"})
    for _ in range(2):
        assert [each["decision"] for each in project.mine(study, "--accept-stated")] == [None, "accepted"]
    assert [case.head for case in rows(study, cases)] == [culprit]


def test_an_empty_change_that_a_fix_names_is_no_case(project, study):
    project.with_mean()
    project.fix_mean(f"Guard\n\nFixes: {project.commit('Nothing', {})}")
    assert "earlier change is empty" in cli("mine", study.folder, "--repo", project.folder, "--accept-stated")
    assert rows(study, cases) == []


def test_an_everyday_case_gains_the_defect_and_stays_what_it_was(project, study, lead):
    freeze_by_hand(project, study)
    assert "stays an everyday case" in lead.screen().candidate.notes[0]
    lead.rule("accepted")
    assert ([(case.name, case.kind) for case in rows(study, cases)], len(rows(study, references))) == (
        [("c1", None)],
        1,
    )
    lead.take_back()
    assert (len(rows(study, cases)), rows(study, references)) == (1, [])


@pytest.mark.parametrize("options", [{}, {"kind": "backend", "split": "holdout"}])
@pytest.mark.parametrize("choice", [{"last": 2}, {"sample": 2}])
def test_mining_first_gives_the_same_cases_as_freezing_first(project, tmp_path, choice, options):
    culprit = project.with_mean()
    project.fix_mean(f"Guard\n\nFixes: {culprit}")

    def mine(study):
        study.mine(project.folder, accept_stated=True)

    def freeze(study):
        study.add_cases(repo=project.folder, **choice, **options)

    def after(name, *steps):
        cli("init", tmp_path / name)
        study = Study.open(tmp_path / name)
        for step in steps:
            step(study)
        assert not study.add_cases(repo=project.folder, **choice, **options).added
        defects = {row.case_id: row.text for row in rows(study.store, references)}
        return {row.name: (row.kind, row.split, row.diff, defects.get(row.id)) for row in rows(study.store, cases)}

    assert after("mined", mine, freeze) == after("frozen", freeze, mine)


def test_a_mined_case_is_everyday_only_once_it_is_drawn_and_then_outlives_an_undo(project, study, lead):
    lead.rule("accepted")
    cli("case", study.folder, "--repo", project.folder, "--last", "1")
    assert [case.kind for case in rows(study, cases)] == [KNOWN_DEFECT, None]
    assert "now counted as everyday" in cli("case", study.folder, "--repo", project.folder, "--last", "2", "--clean")
    assert (rows(study, cases)[0].kind, rows(study, cases)[0].clean) == (None, None)
    lead.take_back()
    assert (len(rows(study, cases)), rows(study, references)) == (2, [])


def test_status_tells_of_waiting_candidates(study, lead):
    said = cli("status", study.folder)
    assert "1 candidate for a lead to confirm" in said and "Next: Confirm 1 candidate" in said
    lead.rule("rejected")
    assert "candidate" not in cli("status", study.folder)


def test_a_case_that_is_marked_clean_gains_no_defect(project, study, lead):
    freeze_by_hand(project, study, "--clean")
    with pytest.raises(UserError, match="marked as having no defect"):
        lead.rule("accepted")
    assert lead.screen().waiting == 1


def test_undo_leaves_what_runs_rest_on(study, lead, add_tables):
    lead.rule("accepted")
    review(study, add_tables)
    with pytest.raises(UserError, match="already reviewed"):
        lead.take_back()


def test_undo_leaves_what_matches_rest_on(project, study, lead, add_tables):
    freeze_by_hand(project, study)
    review(study, add_tables)
    lead.rule("accepted")
    lead.save(lead.open())
    with pytest.raises(UserError, match="already been matched"):
        lead.take_back()


def test_one_lead_decides_and_no_rater_does(study, lead):
    other, candidate = Lead(study, "other"), lead.screen().candidate
    rater = Lead(study, "rater", Role.RATER)
    for step in (rater.screen, lambda: rater.rule("accepted", candidate), lambda: rater.take_back(candidate.id)):
        with pytest.raises(UserError, match="Only the study's leads"):
            step()
    lead.rule("rejected")
    with pytest.raises(UserError, match="lead has already rejected"):
        other.rule("accepted", candidate)
    with pytest.raises(UserError, match="Only the lead who"):
        other.take_back(candidate.id)


def test_accepting_one_cause_settles_its_rivals_until_it_is_undone(project, study):
    project.commit("Start", {})
    project.commit("One", {"a.py": "a = 1\n"})
    project.commit("Two", {"b.py": "b = 1\n"})
    project.commit("Fix both", {"a.py": "a = 2\n", "b.py": "b = 2\n"})
    assert len(project.mine(study)) == 2
    (lead := Lead(study)).rule("accepted")
    assert lead.screen().waiting == 0
    lead.take_back()
    assert lead.screen().waiting == 2


def test_whoever_confirmed_a_defect_rates_its_case_last_and_is_marked(study, lead, add_tables):
    lead.rule("accepted")
    review(study, add_tables)
    Rater(study, "rater")
    assert lead.deck() == []
    cli("revoke", study.folder, "rater")
    lead.rate_all(S)
    assert [rating.after_matching for rating in rows(study, ratings)] == [True]


SPY = """
import json, os, pathlib, subprocess, sys
objects = subprocess.run(["git", "cat-file", "--batch-all-objects", "--batch"], capture_output=True).stdout
files = [path.read_bytes() for path in pathlib.Path().rglob("*") if path.is_file()]
seen = [objects, files, dict(os.environ), open(os.environ["REVIEWBENCH_PROMPT_FILE"]).read()]
pathlib.Path(sys.argv[1]).write_text(repr(seen))
print(json.dumps({"findings": [{"text": "It divides by zero.", "path": "cart.py", "line": 6}]}))
"""


def test_neither_an_arm_nor_a_rater_sees_the_fix(project, make_study, tmp_path):
    (tmp_path / "spy.py").write_text(SPY)
    command = json.dumps([sys.executable, str(tmp_path / "spy.py"), str(tmp_path / "seen")])
    study = make_study(1, f'[arms.spy]\nkind = "command"\ncommand = {command}\n')
    project.with_mean()
    fix = project.fix_mean()
    project.mine(study)
    Lead(study).rule("accepted", text="SECRET_SENTENCE")
    cli("run", study.folder)
    cli("dedup", study.folder)

    [card] = Rater(study, "rater").deck()
    shown = [card, case_overview(study, CaseRequest(case=card.case))]
    shown += [
        list_code(study, ListingRequest(case=card.case, path="cart.py", view=v)) for v in ("diff", "base", "head")
    ]
    shown += [search_code(study, SearchRequest(case=card.case, text="prices", revision=r)) for r in ("base", "head")]
    for seen in ((tmp_path / "seen").read_text(), repr(shown)):
        assert "len(prices)" in seen
        assert [word for word in ("SECRET_STORY", "LATER_SECRET", "SECRET_SENTENCE", fix[:10]) if word in seen] == []


def test_the_fix_survives_the_private_export_and_reuse_and_is_never_published(
    project, study, lead, make_study, add_tables, tmp_path
):
    lead.rule("accepted")
    project.commit("Add tax", {"tax.py": "RATE = 20\n"})
    project.commit("Fix the rate", {"tax.py": "RATE = 0.2\n"})
    project.mine(study)
    lead.rule("rejected")
    review(study, add_tables)
    [reference] = rows(study, references)

    published = b"".join(Study(study).export_files(private=False).values()).decode()
    assert [word for word in ("SECRET", reference.fix_commit[:10]) if word in published] == []
    Study(study).export(tmp_path / "private", private=True)
    imported, follow_up = make_study(1), make_study(1)
    cli("import", imported.folder, tmp_path / "private")
    cli("reuse", follow_up.folder, study.folder)
    for copy in (imported, follow_up):
        [kept] = rows(copy, references)
        assert kept[-3:] == (reference.fix_commit, reference.fix_message, reference.fix_diff)
        (again := Lead(copy)).take_back()
        assert "Run `reviewbench mine`" in again.screen().candidate.notes[0]
        assert [each["decision"] for each in project.mine(copy)] == [None, "accepted"]
        assert again.screen().candidate.earlier.files == 1
