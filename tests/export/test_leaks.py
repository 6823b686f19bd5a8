import json

import pytest

from reviewbench.export.public_names import public_model, public_provider
from tests.support import cli, cli_error, cli_json, finding, read_csv


@pytest.mark.parametrize(
    "name",
    [
        "gpt-4o-mini-2024-07-18",
        "claude-sonnet-4-5",
        "openai/gpt-5.2",
        "Qwen/Qwen2.5-Coder-32B-Instruct",
        "llama3.1:8b",
        "o3",
    ],
)
def test_a_public_model_is_exported(name):
    assert public_model(name) == name


@pytest.mark.parametrize(
    "name",
    [
        *("vLLM at 10.2.3.4", "llama 10.2.3.4", "models/acme-review", "/srv/llama-3", "acme/llama-3-70b", "gpu-box-7"),
        *("ft:gpt-4o:acme:review:9x", "llama-3-acme", "qwen.internal", "llama-3.gguf"),
    ],
)
def test_nothing_else_is(name):
    assert (public_model(name), public_provider(name)) == (None, None)


def test_with_hidden_arms_the_protocols_hash_confirms_no_guess(make_study, tmp_path):
    studies = [make_study(protocol='baseline = "alpha"', findings=[finding("f1")]) for _ in range(2)]
    plain = cli_json("report", studies[0].folder)["protocol_hash"]
    hashes = set()
    for number, study in enumerate(studies):
        cli("export", study.folder, tmp_path / str(number), "--hide-arms")
        assert not any(plain.encode() in path.read_bytes() for path in (tmp_path / str(number)).iterdir())
        hashes.add(json.loads((tmp_path / str(number) / "manifest.json").read_text())["protocol_hash"])
    assert len(hashes) == 2


@pytest.mark.parametrize("left", ["findings.csv", "cases.csv"])
def test_no_draft_of_a_killed_private_export_stays_beside_a_sanitized_one(make_study, tmp_path, left):
    study, folder = make_study(findings=[finding("f1")]), tmp_path / "out"
    folder.mkdir()
    (folder / f".{left}.new").write_text("A private finding.")
    if left == "findings.csv":
        assert "cut short" in cli_error("export", study.folder, folder)
        cli("export", study.folder, folder, "--private")
    else:
        cli("export", study.folder, folder)
    assert not list(folder.glob(".*.new"))


def test_with_hidden_arms_no_exclusion_code_names_one(make_study, tmp_path):
    run = {"case": "c1", "arm": "zorblax"}
    excluded = [run | {"status": "excluded", "exclusion_reason": code} for code in ("interrupted", "zorblax-outage")]
    rule = '[[collection.exclusions]]\ncode = "zorblax-outage"\ncauses = ["server_error"]'
    study = make_study(protocol=rule, runs=[run, *excluded])

    def reasons(folder, *options):
        cli("export", study.folder, tmp_path / folder, *options)
        return sorted(row["exclusion_reason"] for row in read_csv(tmp_path / folder / "worksheet.csv"))

    assert reasons("shown") == ["", "interrupted", "zorblax-outage"]
    assert [code.partition("-")[0] for code in reasons("hidden", "--hide-arms")] == ["", "interrupted", "rule"]
    assert not any(b"zorblax" in path.read_bytes() for path in (tmp_path / "hidden").iterdir())
