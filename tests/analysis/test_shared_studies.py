import json

import pytest

from tests.support import SHARED, cli, cli_json, needs_shared

pytestmark = needs_shared
STUDIES = {"slim-compliance": (1, "native"), "untidy": (2, "quokka"), "aacr": (1, None), "martian": (2, None)}


def imported(tmp_path, name):
    cli("init", tmp_path / name, "--raters", STUDIES[name][0])
    cli("import", tmp_path / name, SHARED / "data" / name)
    return tmp_path / name


def leaves(tree, path=()):
    if not isinstance(tree, dict):
        return {path: tree}
    return {place: leaf for key, branch in tree.items() for place, leaf in leaves(branch, (*path, key)).items()}


@pytest.mark.parametrize("name", STUDIES)
def test_the_report_agrees_with_every_expected_figure_and_survives_a_private_export(tmp_path, name):
    study, baseline = imported(tmp_path, name), STUDIES[name][1]
    options = ("--baseline", baseline) if baseline else ()
    report = cli_json("report", study, *options)

    expected, found = leaves(json.loads((SHARED / "data" / name / "expected.json").read_text())), leaves(report)
    assert {place: found[place] for place in expected} == pytest.approx(expected, abs=1e-6)

    cli("export", study, tmp_path / "private", "--private")
    cli("init", tmp_path / "copy")
    cli("import", tmp_path / "copy", tmp_path / "private")
    assert cli_json("report", tmp_path / "copy", *options) == report


@pytest.mark.parametrize("rule", ["", "[adoption]"])
def test_the_slim_study_shows_its_published_figures_names_the_lost_reference_first_and_does_not_adopt(tmp_path, rule):
    study = imported(tmp_path, "slim-compliance")
    (study / "study.toml").write_text(f'raters = 1\nbaseline = "native"\n{rule}')
    shown = cli("report", study)
    for figure in ("144", "119", "232.2 s", "258.7 s", "$2.74", "2 of 3 runs", "0 of 3 runs", "+5.6%", "−7.1%"):
        assert figure in shown
    first = next(line for line in shown.splitlines() if line.startswith("  - "))
    assert first == "  - Placeholder for the reference defect" and "Serious bugs that" in shown and "ref-1" in shown
    assert cli_json("report", study)["decision"]["slim"]["outcome"] == ("inconclusive" if rule else None)
