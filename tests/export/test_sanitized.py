import json
from collections import Counter, defaultdict
from hashlib import sha256
from itertools import combinations
from statistics import mean, median

import pytest

from reviewbench.domain.records import TABLE_KINDS, columns_of
from reviewbench.domain.vocabulary import EventKind
from reviewbench.store.events import log_event
from tests.analysis.studies import generated_tables
from tests.support import S, U, X, cli, cli_json, finding, rating, read_csv

SECRET = "zq7secret"
WORKSHEET = (
    "study case pair arm base_revision head_revision model provider reasoning main_pages compliance_pages concurrency "
    "mandatory_pages_complete treatment_delivered review_seconds queue_seconds model_tool_calls "
    "controller_source_loads estimated_cost_usd main_candidates compliance_candidates supported_published_concerns "
    "unsupported_published_concerns unresolved_published_concerns reference_concerns_detected "
    "reference_concerns_total exclusion_reason evidence_location"
)


def planted(kind, **given):
    """A row with the secret in every column that takes free text, including any added since this was written."""
    schema = TABLE_KINDS[kind].model_json_schema()["properties"]
    texts = [name for name in columns_of(TABLE_KINDS[kind]) if '"type": "string"' in json.dumps(schema[name])]
    return dict.fromkeys(texts, SECRET) | given


@pytest.mark.parametrize("hide_arms", [False, True])
def test_secrets_planted_in_every_text_field_reach_no_file(make_study, tmp_path, hide_arms):
    old, new = (f"{SECRET}-old", f"{SECRET}-new") if hide_arms else ("old", "new")
    served = {} if hide_arms else {"model": f"/home/{SECRET}/m.gguf", "provider": f"{SECRET}.internal"}
    run = planted("runs", seconds=5, cost_usd=1, **served, **{f"{SECRET}_metric": 3})
    study = make_study(
        1,
        f'baseline = "{old}"\nintended_difference = "{SECRET}"\n[rating]\nguidelines = "{SECRET}"\n[adoption]\n',
        cases=[planted("cases", url=f"https://example.invalid/{SECRET}")],
        references=[planted("references", severity="high")],
        runs=[
            run | {"arm": old},
            run | {"arm": new, "configuration": json.dumps({f"x{SECRET}": SECRET})},
            run | {"arm": new, "status": "excluded"},
        ],
        findings=[planted("findings", arm=old, part_of="")],
        matches=[planted("matches")],
        ratings=[planted("ratings", verdict=S, category="runtime")],
    )
    with (study.folder / "study.toml").open("a") as protocol:
        protocol.write("min_precision = 0.5\n")
    cli("amend", study.folder, SECRET)
    with study.write() as connection:
        log_event(connection, EventKind.CARD_FLAGGED, SECRET, finding=SECRET, reason=SECRET)
    study.engine.dispose()
    folder = study.folder.rename(tmp_path / SECRET)

    cli("export", folder, tmp_path / "public", *["--hide-arms"] * hide_arms)
    for path in (tmp_path / "public").iterdir():
        assert SECRET not in path.read_text(encoding="utf-8").lower(), path.name
    assert "It loses a serious defect" in (tmp_path / "public" / "report.html").read_text(encoding="utf-8")


def test_the_worksheet_has_the_published_columns_and_a_row_for_each_run(make_study, tmp_path):
    run = {"case": "c1", "arm": "alpha", "model": "openai/gpt-4.1", "provider": "OpenRouter", "reasoning": "high"}
    excluded = [run | {"status": "excluded", "exclusion_reason": reason} for reason in ("interrupted", "my own words")]
    study = make_study(
        1,
        runs=[run | {"seconds": 9.5, "model_tool_calls": 4}, *excluded],
        references=[{"case": "c1", "reference": "r", "text": "A defect"}],
        findings=[finding("f1")],
        ratings=[rating("f1", "rater-1", S)],
    )
    cli("export", study.folder, tmp_path / "public")
    counted, *others = read_csv(tmp_path / "public" / "worksheet.csv")
    assert list(counted) == WORKSHEET.split()
    assert {name: value for name, value in counted.items() if value and name not in ("study", "case")} == {
        "pair": "1", "arm": "alpha", "model": "openai/gpt-4.1", "provider": "OpenRouter", "reasoning": "high",
        "review_seconds": "9.5", "model_tool_calls": "4", "supported_published_concerns": "1",
        "unsupported_published_concerns": "0", "unresolved_published_concerns": "0", "reference_concerns_total": "1",
    }  # fmt: skip
    assert [row["exclusion_reason"] for row in others] == ["interrupted", "other"]


def test_pseudonyms_hold_within_a_study_differ_between_studies_and_have_a_private_key(make_study, add_tables, tmp_path):
    def cases_in(study, name):
        cli("export", study.folder, tmp_path / name)
        return {row["case"] for row in read_csv(tmp_path / name / "cases.csv")}

    study, twin = make_study(findings=[finding("f1")]), make_study(findings=[finding("f1")])
    first = cases_in(study, "first")
    add_tables(study, cases=[{"case": "a-new-case"}])
    assert first < cases_in(study, "later")
    assert first.isdisjoint(cases_in(twin, "twin"))
    cli("export", study.folder, tmp_path / "private", "--private")
    assert {
        row["pseudonym"] for row in read_csv(tmp_path / "private" / "pseudonyms.csv") if row["name"] == "c1"
    } == first


def test_no_cell_runs_as_a_formula_and_the_manifest_describes_every_file_and_column(make_study, tmp_path):
    study, public = make_study(findings=[finding("f1", arm="=cmd|é")]), tmp_path / "public"
    cli("export", study.folder, public)
    manifest = json.loads((public / "manifest.json").read_text())
    assert manifest["protocol_hash"] == study.protocol.hash()
    assert manifest["files"].keys() | {"manifest.json"} == {path.name for path in public.iterdir()}
    assert all(
        sha256((public / name).read_bytes()).hexdigest() == file["sha256"] for name, file in manifest["files"].items()
    )
    for path in public.glob("*.csv"):
        assert path.read_bytes().startswith(b"\xef\xbb\xbf")
        assert path.read_text(encoding="utf-8-sig").splitlines()[0].split(",") == list(
            manifest["data_dictionary"][path.name]
        )
        assert {row.get("arm", "'=cmd|é") for row in read_csv(path)} <= {"'=cmd|é"}


class Outsider:
    """Recomputes the headline figures from the CSV files, with none of the product's code."""

    def __init__(self, folder):
        self.tables = {path.stem: read_csv(path) for path in folder.glob("*.csv")}
        self.concerns = {row["concern"]: row for row in self.tables["concerns"]}
        self.counted = [row for row in self.tables["runs"] if row["status"] != "excluded"]

    def published(self, arm):
        return [row for row in self.tables["raised"] if row["arm"] == arm and row["published"] == "true"]

    def figures(self, arm):
        runs = Counter(row["case"] for row in self.counted if row["arm"] == arm)
        sums, counts, caught = Counter(), Counter(), set()
        for row in self.published(arm):
            concern = self.concerns[row["concern"]]
            sums[concern["verdict"]] += 1 / runs[row["case"]]
            counts[concern["verdict"]] += 1
            caught |= {(row["case"], row["repetition"], name) for name in concern["references"].split()}
        matched = {row["case"] for row in self.tables["cases"] if row["matched"] == "true" and row["case"] in runs}
        own = [row for row in self.tables["runs"] if row["arm"] == arm]
        return {name: counts[name] for name in (S, U, X, "pending")} | {
            "findings": sum(int(row["published_findings"] or 0) for row in own),
            "failed_runs": sum(row["status"] not in ("completed", "excluded") for row in own),
            "missing_runs": len(self.tables["cases"]) - len(runs),
            "precision": sums[S] / (sums[S] + sums[U]),
            "precision_worst": sums[S] / sums.total(),
            "precision_best": 1 - sums[U] / sums.total(),
            "recall": sum(1 / runs[case] for case, _, _ in caught if case in matched)
            / sum(row["case"] in matched for row in self.tables["references"]),
            "unsupported_per_case": sums[U] / len(runs),
            "median_seconds": median(self.seconds(arm).values()),
            "total_cost_usd": sum(float(row["cost_usd"]) for row in own),
        }

    def seconds(self, arm):
        return {(row["case"], row["repetition"]): float(row["seconds"]) for row in self.counted if row["arm"] == arm}

    def comparison(self, arm, baseline):
        ours, theirs = self.seconds(arm), self.seconds(baseline)
        pairs, cases = ours.keys() & theirs.keys(), {case for case, _ in ours} & {case for case, _ in theirs}
        new, old = (
            {
                row["concern"]
                for row in self.published(each)
                if row["case"] in cases and self.concerns[row["concern"]]["verdict"] == S
            }
            for each in (arm, baseline)
        )
        return {
            "shared": len(new & old),
            "lost": len(old - new),
            "gained": len(new - old),
            "ratio_of_medians": median(ours[pair] for pair in pairs) / median(theirs[pair] for pair in pairs),
            "median_paired_change": median(ours[pair] / theirs[pair] - 1 for pair in pairs),
        }

    def observed_agreement(self):
        votes = defaultdict(list)
        for row in self.tables["ratings"]:
            votes[row["concern"]] += [row["verdict"]] * (row["round"] == "first")
        return mean(mean(a == b for a, b in combinations(given, 2)) for given in votes.values() if len(given) > 1)


def test_an_outsider_can_recompute_every_headline_figure_from_the_csv_files(make_study, tmp_path):
    tables = generated_tables(arms=3, cases=15)
    # Uneven repetitions, half-rated concerns and a case that is not matched yet.
    tables["runs"] += [{"case": "pr-000", "arm": "reviewer-02", "repetition": 4, "seconds": 5, "cost_usd": 1}]
    tables |= {"ratings": tables["ratings"][:-15], "matches": tables["matches"][2:]}
    study = make_study(protocol='baseline = "reviewer-01"\n[adoption]', **tables)
    cli("export", study.folder, tmp_path / "public")
    outsider, private = Outsider(tmp_path / "public"), cli_json("report", study.folder)

    for row in outsider.tables["summary"]:
        arm = row["arm"]
        found = outsider.figures(arm) | ({} if row["baseline"] == "true" else outsider.comparison(arm, "reviewer-01"))
        assert found == pytest.approx({name: float(row[name]) for name in found})
        for name in ("precision", "recall", "unsupported_per_case"):
            published = [float(row[column]) for column in (name, f"{name}_low", f"{name}_high")]
            assert published == pytest.approx([private["arms"][arm][name][part] for part in ("value", "low", "high")])
        assert row["outcome"] == private["decision"].get(arm, {}).get("outcome", "")
    assert outsider.observed_agreement() == pytest.approx(private["agreement"]["observed"])
    public = json.loads((tmp_path / "public" / "report.json").read_text(encoding="utf-8"))
    assert [caveat["code"] for caveat in public["validity"]] == [caveat["code"] for caveat in private["validity"]]
