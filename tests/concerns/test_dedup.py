from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from reviewbench.concerns import dedup
from reviewbench.concerns.dedup import deduplicate
from reviewbench.store import tables
from reviewbench.store.study_store import Store
from tests.benchmarks.dedup import proposed_findings, score_proposals, score_suggestions
from tests.rating.simulated import Rater
from tests.support import S, cli_json, finding, needs_shared, rating

LEAK = "The file handle opened in load_config is never closed, so descriptors leak."
SAME_LEAK = "load_config leaks a file descriptor: the handle is not closed."
INJECTION = "The query joins user input into SQL, which allows injection."


def stored(study, table=tables.findings):
    with study.read() as connection:
        return {getattr(row, "name", row.id): row for row in connection.execute(select(table))}


def test_twins_merge_at_once_and_rewordings_are_only_proposed(make_study):
    study = make_study(
        findings=[
            finding("plain", LEAK),
            finding("styled", f"**Beta:** 🔴 {LEAK}", arm="beta"),
            finding("reworded", SAME_LEAK),
            finding("other", INJECTION),
        ]
    )
    assert cli_json("status", study.folder)["findings_to_deduplicate"] == 4
    result = deduplicate(study)
    rows = stored(study)
    assert rows["plain"].concern_id == rows["styled"].concern_id == rows["reworded"].concern_id
    assert rows["plain"].confirmed == rows["styled"].confirmed != rows["reworded"].confirmed
    assert result == (4, 2, sum(not row.confirmed for row in rows.values()))
    assert all(concern.card_id and concern.wanted == 2 for concern in stored(study, tables.concerns).values())
    assert cli_json("status", study.folder)["findings_to_deduplicate"] == 0


def test_running_it_twice_changes_nothing(make_study):
    study = make_study(findings=[finding("f1", LEAK), finding("f2", SAME_LEAK)])
    deduplicate(study)
    before = study.revision, stored(study), stored(study, tables.events)
    assert deduplicate(study) == (0, 1, 0)
    assert (study.revision, stored(study), stored(study, tables.events)) == before


def test_an_empty_study_has_nothing_to_do(make_study):
    assert deduplicate(make_study()) == (0, 0, 0)


def test_cases_never_share_a_concern(make_study):
    study = make_study(findings=[finding("f1", LEAK), finding("f2", LEAK, case="c2")])
    assert deduplicate(study).concerns == 2


def test_new_findings_join_without_disturbing_rated_concerns(make_study, add_tables):
    study = make_study(
        raters=1,
        findings=[finding("f1", LEAK), finding("f2", INJECTION), finding("f3", f"{INJECTION} Bind it.")],
        ratings=[rating(name, "rater-1", S) for name in ("f1", "f2", "f3")],
    )
    assert deduplicate(study) == (3, 3, 0)
    before = stored(study, tables.concerns)
    add_tables(study, findings=[finding("twin", LEAK, arm="beta"), finding("reworded", SAME_LEAK, arm="beta")])
    assert deduplicate(study) == (2, 3, 1)
    rows = stored(study)
    assert (rows["twin"].concern_id, rows["twin"].confirmed) == (rows["f1"].concern_id, True)
    assert (rows["reworded"].concern_id, rows["reworded"].confirmed) == (rows["f1"].concern_id, False)
    assert stored(study, tables.concerns) == before


def test_the_twin_of_a_proposed_wording_is_proposed_too(make_study, add_tables):
    study = make_study(findings=[finding("f1", LEAK, concern="k"), finding("f2", SAME_LEAK)])
    deduplicate(study)
    add_tables(study, findings=[finding("f3", SAME_LEAK, arm="beta")])
    assert deduplicate(study) == (1, 1, 1)


def test_an_imported_neutral_text_is_kept_but_masked(make_study):
    study = make_study(findings=[finding("f1", LEAK, neutral_text="**Alpha** sees a leak")])
    deduplicate(study)
    assert stored(study)["f1"].neutral_text == "**[name]** sees a leak"


def test_a_finding_of_an_excluded_run_is_blinded_but_not_placed(make_study):
    study = make_study(
        runs=[{"case": "c1", "arm": "alpha", "status": "excluded", "exclusion_reason": "outage"}],
        findings=[finding("f1", LEAK, excluded_run="true")],
    )
    assert cli_json("status", study.folder)["findings_to_deduplicate"] == 0
    deduplicate(study)
    assert (stored(study)["f1"].blinded, stored(study)["f1"].concern_id) == (True, None)


@pytest.mark.parametrize("arms", [("alpha", "beta"), ("zulu", "alpha")])
def test_neither_row_order_nor_arm_names_choose_the_card(make_study, arms):
    def card(rows):
        study = make_study(findings=rows)
        deduplicate(study)
        return [row.text for row in stored(study).values() if row.confirmed]

    renamed = [finding("x", SAME_LEAK, arm=arms[0]), finding("y", LEAK, arm=arms[1])]
    assert card(renamed) == card([finding("f1", LEAK), finding("f2", SAME_LEAK, arm="beta")])


def test_other_cases_and_batches_make_no_difference(make_study, monkeypatch):
    def confirmed_by_concern(rows):
        study = make_study(findings=rows)
        deduplicate(study)
        found = [row for name, row in sorted(stored(study).items()) if name.startswith("own")]
        return [(row.confirmed, [row.concern_id == other.concern_id for other in found]) for row in found]

    own = [finding(f"own{n}", text) for n, text in enumerate([LEAK, SAME_LEAK, INJECTION])]
    others = [finding(f"other{n}", f"{LEAK} See {n}.", case="c2") for n in range(30)]
    alone = confirmed_by_concern(own)
    assert confirmed_by_concern([*others, *own]) == alone
    monkeypatch.setattr(dedup, "_BATCH_FINDINGS", 1)
    assert confirmed_by_concern([*own[::-1], *others]) == alone


def test_an_import_that_commits_meanwhile_is_respected(make_study, add_tables, monkeypatch):
    study = make_study(findings=[finding("f1", LEAK), finding("f2", f"{SAME_LEAK} Ask heron why.")])
    propose = dedup.propose

    def propose_during_an_import(*arguments):
        monkeypatch.undo()
        add_tables(
            study,
            findings=[finding("f3", INJECTION, arm="heron")],
            ratings=[rating("f1", "rater-1", S), rating("f2", "rater-1", S)],
        )
        return propose(*arguments)

    monkeypatch.setattr(dedup, "propose", propose_during_an_import)
    assert deduplicate(study) == (3, 3, 0)
    assert "heron" not in stored(study)["f2"].neutral_text


def test_two_at_once_place_each_finding_once(make_study):
    study = make_study(findings=[finding(f"f{n}", LEAK, case=f"c{n % 20}") for n in range(100)])
    other = Store.open(study.folder)
    with ThreadPoolExecutor(2) as pool:
        assert sum(result.findings for result in pool.map(deduplicate, [study, other])) == 100
    other.engine.dispose()
    assert (len(stored(study, tables.concerns)), len(stored(study, tables.placements))) == (20, 100)


@needs_shared
def test_real_findings_are_grouped_and_ranked_well(tmp_path):
    rows = proposed_findings(tmp_path)
    assert score_proposals(rows)["f1"] >= 0.86
    assert all(right / total >= 0.95 for right, total in score_suggestions(rows).values())


@pytest.mark.parametrize(
    ("text", "code", "path", "shown"),
    [
        ("I'm Claude, made by Anthropic. It leaks.", None, None, "I'm [name], made by [name]. It leaks."),
        ("Copilot found that it leaks.", None, None, "[name] found that it leaks."),
        ("The OpenAI client leaks.", None, None, "The OpenAI client leaks."),
        ("It leaks, says zephyrix.", None, "/builds/zephyrix/a.py", "It leaks, says [name]."),
        ("CodeRabbit recommends a lock.", "# as suggested by coderabbit", None, "[name] recommends a lock."),
        ("The openai client leaks.", "import openai", None, "The openai client leaks."),
    ],
)
def test_a_reviewer_that_speaks_of_itself_is_masked_and_a_claims_subject_is_not(make_study, text, code, path, shown):
    diff = code and f"--- a/a.py\n+++ b/a.py\n@@ -0,0 +1 @@\n+{code}\n"
    study = make_study(cases=[{"case": "c1", "diff": diff}], findings=[finding("f1", text, arm="zephyrix", path=path)])
    deduplicate(study)
    (card,) = Rater(study, "rater-1").deck()
    assert card.claim == shown
    assert "zephyrix" not in card.model_dump_json()
