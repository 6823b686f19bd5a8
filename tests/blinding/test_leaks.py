"""Neither a path, nor a removed arm, nor a committed study tells a rater who made a claim."""

import pytest

from reviewbench.blinding.arm_names import read_names
from reviewbench.domain.vocabulary import EventKind
from reviewbench.machine.excerpts import Excerpts
from reviewbench.rating.code.case_code import load_case_code
from reviewbench.rating.code.places import Place
from reviewbench.rating.rubric.whole_reviews import blind_review
from reviewbench.runner.briefing.withholding import Withholding
from reviewbench.store.events import log_event
from reviewbench.store.study_store import Store
from tests.rating.simulated import Rater
from tests.rating.viewing import Viewer, freeze
from tests.runner.support import Repository, added_file
from tests.support import U, cli, finding, write_tables

PULL = {"url": "https://github.com/o/r/pull/1", "base": "a" * 40, "head": "b" * 40}
HOSTED = (
    '[arms.hosted]\nkind = "openai"\nbase_url = "http://127.0.0.1:1/v1"\nmodel = "heron-9"\nknown_as = ["Nightjar"]\n'
)


def cards_of(study):
    cli("dedup", study.folder)
    return Rater(study, "rater-1").deck()


@pytest.mark.parametrize("diff", [added_file("stats.py", ["total = 0"]), ""], ids=["diff", "no code"])
@pytest.mark.parametrize(
    "path",
    [
        "../acmebot-checkout/stats.py",
        "runs/acmebot/repo/stats.py",
        "runs\\AcmeBotWork\\stats.py",
        "/home/ci/acmebot_1/stats.py",
    ],
)
def test_a_path_that_names_the_arm_reaches_no_screen(make_study, path, diff):
    claim = f"As acmebot sees it, `{path}` divides by zero."
    study = make_study(
        1,
        cases=[{"case": "c1", "diff": diff, **PULL}],
        findings=[finding("f1", claim, arm="acmebot", path=path, line=1)],
        references=[{"case": "c1", "reference": "r1", "text": "Zero.", "path": path}],
    )
    cli("dedup", study.folder)
    rater = Rater(study, "rater-1")
    [card] = rater.rate_all(U)
    assert (card.claim, card.place.path) == ("As [name] sees it, stats.py divides by zero.", "stats.py")
    with study.read() as connection:
        review = blind_review(connection, 1)
    for screen in (card, rater.history()[0], rater.open(), review):
        assert "acme" not in screen.model_dump_json().lower()


@pytest.mark.parametrize(
    ("arm", "path", "shown"),
    [
        ("baseline", "runs/baseline/repo/stats.py", "stats.py"),
        ("x", "runs/x/stats.py", "stats.py"),
        ("cursor", "runs/cursor/stats.py", "stats.py"),
        ("cursor", "db/cursor/pool.py", "db/cursor/pool.py"),
        ("cursor", "db/cursor/unchanged.py", "db/cursor/unchanged.py"),
        ("acmebot", "out/acmebot-notes.md", "out/[name]-notes.md"),
        ("acmebot", "src/openai/client.py", "src/openai/client.py"),
        ("acmebot", "/ci/acmebot/db/stats.py", "…/stats.py"),
    ],
)
def test_only_a_folder_of_the_frozen_code_excuses_a_name_in_a_path(make_study, arm, path, shown):
    diff = added_file("stats.py", ["total = 0"]) + added_file("db/cursor/pool.py", ["size = 1"])
    study = make_study(cases=[{"case": "c1", "diff": diff}], findings=[finding("f1", arm=arm, path=path)])
    assert cards_of(study)[0].place.path == shown


def test_a_path_in_the_text_alone_is_shortened_and_a_route_is_not(make_study):
    claim = "See runs/acmebot/repo/lib/stats.py, which serves /api/users.json."
    study = make_study(findings=[finding("f1", claim, arm="acmebot"), finding("f2", claim, arm="api")])
    assert cards_of(study)[0].claim == "See stats.py, which serves /api/users.json."


def test_an_arm_that_was_removed_before_dedup_is_still_masked(make_study):
    study = make_study(protocol=HOSTED, findings=[finding("f1", "Like heron-9, Nightjar sees a leak.", arm="hosted")])
    study.replace_protocol_file("raters = 2\n")
    assert cards_of(study)[0].claim == "Like [name], [name] sees a leak."


def test_names_come_even_from_a_protocol_that_is_no_longer_valid(make_study):
    with make_study().write() as connection:
        log_event(connection, EventKind.AMENDMENT, text=f"{HOSTED}retired_setting = 1\n")
        assert {"Nightjar", "heron-9"} <= read_names(connection).given


STUDY = {
    "eval/notes.md": "SECRET: acmebot is the new one.\n",
    "data/bots.csv": "Case;Arm;Text\n" + "c1;acmebot;SECRET total\n" * 300,
    "data/known bugs.jsonl": '{"case": "c1", "reference": "r1", "text": "SECRET"}\n',
    "data/wide.tsv": "finding\trater\tverdict\nf1\tSECRET\tsupported\n".encode("utf-16"),
    "out/acmebot.sarif": '{"runs": ["SECRET"]}\n',
    "out/acmebot.json": '{"findings": [{"path": "stats.py", "line": 1, "text": "SECRET"}]}\n',
    "older/study.toml": 'raters = 2\nbaseline = "SECRET"\n',
    "older/notes.md": "SECRET\n",
    "public/manifest.json": '{"study": "SECRET"}\n',
    "public/worksheet.csv": "a,b\nSECRET,1\n",
    "site/results.html": "<title>ReviewBench report</title>SECRET\n",
}
CODE = {"stats.py": "total = 1\n", "data/ratings.csv": "film,stars\ntotal,5\n", "tuning/study.toml": "total = 3\n"}


@pytest.mark.parametrize("is_in_the_change", [False, True])
def test_a_committed_study_is_hidden_from_raters_and_the_judge(tmp_path, is_in_the_change):
    repository = Repository(tmp_path / "repo")
    repository.commit(
        {"stats.py": "total = 0\n", ".gitignore": "/eval/study.*\n"} | ({} if is_in_the_change else STUDY)
    )
    repository.commit(CODE | STUDY)
    study = freeze(Store.create(repository.folder / "eval"), repository)
    claim = finding("f1", "As acmebot sees it, rows leak.", arm="acmebot")
    cli("import", study.folder, write_tables(tmp_path / "tables", findings=[claim]))

    assert cards_of(study)[0].claim == "As [name] sees it, rows leak."
    viewer = Viewer(study)
    assert set(viewer.files()) == set(viewer.search("total")) == set(CODE)
    assert [viewer.search(text, side) for text in ("secret", "acmebot") for side in ("base", "head")] == [[]] * 4
    assert {viewer.text(path, view) for path in STUDY for view in ("diff", "base", "head")} == {None}
    with study.read() as connection:
        excerpts = Excerpts(load_case_code(connection, viewer.case), Withholding([], []), 100_000)
        judged = str([excerpts.for_claim(connection, "", Place(path=path)) for path in STUDY])
    assert "total = 1" in judged and "SECRET" not in judged
    study.engine.dispose()


@pytest.mark.parametrize("code", ["", added_file("stats.py", ["total = 0"])])
def test_a_study_in_a_patch_is_hidden_without_the_repository(make_study, code):
    edit = "--- a/references.csv\n+++ b/references.csv\n@@ -9 +9 @@\n-c1,r1,old\n+c1,r1,SECRET\n"
    diff = code + added_file("data/bots.csv", ["case,arm,text", "c1,acmebot,SECRET"]) + edit
    viewer = Viewer(make_study(cases=[{"case": "c1", "diff": diff}]))
    assert (viewer.files(), viewer.search("secret")) == (["stats.py"] if code else [], [])
    assert viewer.text("references.csv", "diff") is None
