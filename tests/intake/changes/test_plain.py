import json

import pytest

from tests.runner.support import rows
from tests.support import cli, cli_error

GOLD = "The tenant pays for every repair, and nothing limits how far the rent may rise."


@pytest.fixture
def folder_of(tmp_path):
    def write(files):
        (folder := tmp_path / "prompts").mkdir(exist_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder

    return write


def stored(study):
    return {case.name: (case.context, case.gold_review, case.answer_key, case.diff) for case in rows(study, "cases")}


@pytest.mark.parametrize(
    ("gold", "key"), [("lease.gold.md", "lease.key.json"), ("Lease_Gold-Review.TXT", "lease - answer key.json")]
)
def test_a_folder_of_prompts_brings_gold_reviews_and_keys(make_study, folder_of, gold, key):
    files = {
        "lease.md": "Review\r\nit.".encode("utf-16"),
        gold: GOLD,
        key: '{\n"risk": "high"}',
        "turkey.txt": "Taste it.",
    }
    study, folder = make_study(), folder_of(files | {"scan.pdf": "%PDF-1.7", ".DS_Store": b"\xff"})
    said = cli("case", study.folder, "--prompt", folder, "--kind", "contract")
    assert "Froze 2 cases" in said and "scan.pdf" in said
    assert stored(study) == {
        "lease": ("Review\nit.", GOLD, '{"risk": "high"}', None),
        "turkey": ("Taste it.", None, None, None),
    }
    assert {case.kind for case in rows(study, "cases")} == {"contract"}
    assert "Nothing new" in cli("case", study.folder, "--prompt", folder / "lease.md")
    assert "no arm may see" in cli_error("case", study.folder, "--prompt", folder / gold)


def test_options_give_one_case_its_gold_review_and_key(make_study, folder_of):
    study, folder = make_study(), folder_of({"a.md": "Review it.", "b.md": GOLD, "c.json": '{"n": 1}'})
    options = ["--gold-review", folder / "b.md", "--answer-key", folder / "c.json"]
    assert "for one case" in cli_error("case", study.folder, "--prompt", folder, *options)
    cli("case", study.folder, "--prompt", folder / "a.md", "--id", "lease", *options)
    assert stored(study) == {"lease": ("Review it.", GOLD, '{"n": 1}', None)}


def test_a_fixture_can_be_a_prompt(make_study, folder_of):
    fixture = {
        "id": "a",
        "prompt": "Review it.",
        "expected_flags": ["rent"],
        "answer_key": {"n": 1},
        "gold_review": GOLD,
    }
    cli("case", (study := make_study()).folder, "--fixtures", folder_of({"a.json": json.dumps(fixture)}))
    assert stored(study) == {"a": ("Review it.", GOLD, '{"n": 1}', None)}
    assert [reference.text for reference in rows(study, "case_references")] == ["rent"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"b.md": " \n"}, "b.md: it is empty"),
        ({"b.txt": "%PDF-1.7"}, "not plain text"),
        ({"a.txt": "Again"}, "named 'a' too"),
        ({"typo.gold.md": GOLD}, "for no prompt here"),
        ({"a.key.json": "[1]"}, "one JSON object"),
        ({"a.key.json": '{"a":\n'}, "a.key.json, line 2: not valid JSON"),
        ({"a.key.json": '{"a":' * 50 + "1" + "}" * 50}, "nested"),
        ({"a.md": f"Review it.\n\n{GOLD}", "a.gold.md": GOLD}, "holds the gold review"),
    ],
)
def test_a_doubtful_folder_adds_nothing(make_study, folder_of, files, cause):
    study = make_study()
    assert cause in cli_error("case", study.folder, "--prompt", folder_of({"a.md": "Review it."} | files))
    assert stored(study) == {}
