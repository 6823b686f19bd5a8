import shlex
import shutil
import subprocess
import sys
from difflib import get_close_matches

import pytest
from sqlalchemy import select

from reviewbench.analysis.study_report import build_report
from reviewbench.demo.build import build_sample
from reviewbench.demo.sample import read_cases
from reviewbench.domain.vocabulary import EventKind
from reviewbench.oversight.invitations import invite
from reviewbench.rating.cards.answers import Answer, Answers
from reviewbench.rating.cards.deck import DeckRequest
from reviewbench.rating.sign_in import authenticate
from reviewbench.store import tables
from reviewbench.store.events import read_events
from reviewbench.store.study_store import Store
from reviewbench.support.errors import UserError
from tests.rating.simulated import next_deck, save_answers
from tests.support import cli_json

CASES = read_cases()
CLAIMS = {wording: claim for case in CASES for claim in case.claims for wording in claim.wordings}
ARMS = ("marrowby", "quibbleton", "zelvik")


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    home = tmp_path_factory.mktemp("sample")
    (home / "gitconfig").write_text("[core]\nautocrlf = true\n[user]\nuseConfigOnly = true\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
        study = build_sample(home / "a study's földer")
    yield study
    study.engine.dispose()


@pytest.fixture
def copy(sample, tmp_path):
    for name in ("study.toml", "study.db"):
        sample.engine.dispose()
        shutil.copy(sample.folder / name, tmp_path)
    study = Store.open(tmp_path)
    yield study
    study.engine.dispose()


def claim_on(card):
    return CLAIMS[get_close_matches(card.claim, CLAIMS, 1)[0]]


def rows(study, query):
    with study.read() as connection:
        return connection.execute(query).all()


def test_it_went_through_the_pipeline_and_nobody_has_seen_the_arms(sample):
    with sample.read() as connection:
        kinds = {event.kind for event in read_events(connection)}
    assert {EventKind.RUNNER, EventKind.DEDUP} <= kinds
    assert not kinds & {EventKind.REVEAL, EventKind.AMENDMENT}
    assert len(rows(sample, select(tables.raw_outputs.c.id))) == 90
    assert all(case.diff and case.contract and case.head for case in rows(sample, select(tables.cases)))
    assert len(rows(sample, select(tables.cases.c.id).where(tables.cases.c.needs_matching))) == 2


def test_every_rating_is_labelled_simulated_and_some_disagree(sample):
    ratings = rows(sample, select(tables.ratings, tables.people.c.name).join(tables.people))
    assert all(row.simulated and row.name.startswith("simulated-") and row.evidence and row.seconds for row in ratings)
    assert sum(row.round == "tiebreak" for row in ratings) == 3


def test_the_arm_with_the_most_findings_misses_the_worst_bug(copy):
    arms = cli_json("report", copy.folder)["arms"]
    assert max(arms, key=lambda arm: arms[arm]["published"]["findings"]) == "quibbleton"
    critical = {name: arm["recall_by_class"]["critical"]["value"] for name, arm in arms.items()}
    assert critical == {"marrowby": 1, "quibbleton": 0, "zelvik": pytest.approx(1 / 3)}
    assert [arms[name]["runs"]["failed"] for name in ARMS] == [0, 0, 1]
    assert [arms[name]["withheld"]["findings"] for name in ARMS] == [0, 0, 1]
    assert arms["marrowby"]["median_seconds"] > arms["zelvik"]["median_seconds"] > 10
    assert arms["marrowby"]["cost_usd"] > arms["zelvik"]["cost_usd"] > 0


def test_no_house_style_reaches_a_rater(sample):
    for (text,) in rows(sample, select(tables.findings.c.neutral_text)):
        assert not any(mark in text.lower() for mark in (*ARMS, "⚠", "[p", "prompt for", "react with", "fix with"))


def test_each_card_that_a_newcomer_rates_moves_the_report(copy):
    person = authenticate(copy, invite(copy, "rater-1").rpartition("/")[2])
    cards = next_deck(copy, person, DeckRequest()).cards
    assert len(cards) == 12
    assert {card.place.path for card in cards[:4]} == {"shop/export.py"}

    def pending():
        return sum(arm.published.pending for arm in build_report(copy).arms.values())

    for number, card in enumerate(cards[:2]):
        before, claim = pending(), claim_on(card)
        labels = claim.model_dump(include={"verdict", "category", "severity", "origin"})
        answer = Answer(id=f"answer-{number}", ticket=card.ticket, **labels)
        assert not save_answers(copy, person, Answers(answers=[answer])).refused
        assert pending() < before


def test_findings_cite_the_lines_that_they_describe(sample):
    files = rows(sample, select(tables.source_files).where(tables.source_files.c.side == "right"))
    lines = {(file.case_id, file.path): file.content.splitlines() for file in files}
    for finding in rows(sample, select(tables.findings)):
        claim = next(claim for wording, claim in CLAIMS.items() if wording in finding.text)
        assert claim.at in lines[finding.case_id, finding.path][finding.line - 1]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.case)
def test_a_reproduction_fails_on_its_defect_and_passes_on_the_clean_twin(sample, tmp_path, case):
    program, *arguments = shlex.split(next(each.reproduce for each in CASES if each.family == case.family))
    program = sys.executable if program == "python" else shutil.which(program)
    if not program:
        pytest.skip(f"no {case.kind} toolchain")
    if case.kind == "TypeScript" and subprocess.run([program, arguments[0], "-e", ""], capture_output=True).returncode:
        pytest.skip("this Node cannot run TypeScript")
    shutil.copytree(sample.folder / "reproductions", tmp_path / "reproductions")
    subprocess.run(["git", "clone", "-qb", case.case, sample.folder / "repository"], cwd=tmp_path, check=True)
    done = subprocess.run([program, *arguments], cwd=tmp_path / "repository", capture_output=True, text=True)
    assert (done.returncode == 0, "reproduced: " in done.stderr) == (case.clean, not case.clean), done.stderr


def test_a_folder_that_holds_anything_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match="not empty"):
        build_sample(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_failed_build_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UserError, match="git is not installed"):
        build_sample(tmp_path / "demo")
    assert not list(tmp_path.iterdir())
