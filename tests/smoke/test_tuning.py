import pytest

from reviewbench.store.reveals import has_revealed
from tests.runner.support import completion, edit_protocol, model_arm, rows, serving
from tests.support import cli, cli_error, cli_json

CASES = [
    {"case": "t1", "context": "Tuning one", "split": "tuning"},
    {"case": "t2", "context": "Tuning two"},
    {"case": "h1", "context": "Holdout one", "split": "holdout", "family": "f"},
    {"case": "h2", "context": "Holdout two", "family": "f"},
]


@pytest.fixture
def server():
    """Told to be thorough, it catches every flag. Otherwise it catches one, and only when first asked."""
    asked = set()

    def answer(request):
        is_first = request.prompt not in asked
        asked.add(request.prompt)
        return completion("rent repairs" if "thorough" in request.prompt else "rent" if is_first else "fine")

    with serving(answer) as server:
        yield server


@pytest.fixture
def study(make_study, server):
    flags = [{"case": case["case"], "reference": word, "text": word} for case in CASES for word in ("rent", "repairs")]
    arm = model_arm(server, 'variants.deep = { instructions = "Be thorough." }')
    return make_study(protocol=f"repetitions = 2\n{arm}", cases=CASES, references=flags)


def reveals(study):
    return [(event.actor, event.detail) for event in rows(study, "events") if event.kind == "reveal"]


def test_without_runs_it_says_what_is_missing_and_reveals_nothing(study, server):
    said = cli("smoke", study.folder)
    assert "Arm 'm/deep' lacks 4 runs" in said and "Add --run to make 8 missing runs" in said
    assert (server.requests, reveals(study)) == ([], [])


def test_the_holdout_is_not_run_scored_or_revealed_unless_asked(study, server):
    assert list(cli_json("smoke", study.folder, "--run")["arms"]["m"]["cases"]) == ["t1", "t2"]
    assert len(server.requests) == 8 and not any("Holdout" in request.prompt for request in server.requests)
    cli("run", study.folder)
    cli("smoke", study.folder, "--case", "t1")
    assert list(cli_json("smoke", study.folder, "--holdout")["arms"]["m"]["cases"]) == ["h1", "h2"]
    assert [(detail["splits"], detail["cases"]) for _, detail in reveals(study)] == [
        (["tuning"], ["t1", "t2"]),
        (["tuning"], ["t1"]),
        (["holdout"], ["h1", "h2"]),
    ]


def test_a_smoke_reveal_is_logged_against_its_lead_but_does_not_open_the_results_pages(study):
    cli("invite", study.folder, "lead-1", "--lead")
    cli("smoke", study.folder, "--run", "--lead", "Lead-1")
    assert [actor for actor, _ in reveals(study)] == ["lead-1"]
    assert not has_revealed(study, "lead-1")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--lead", "lead-9"], "not a lead"),
        (["--case", "h2"], "add --holdout"),
        (["--arm", "m/dep"], "Did you mean 'm/deep'"),
        (["--at-least", "flag=1"], "Did you mean 'flags'"),
        (["--at-least", "flags=80"], "less than or equal to 1"),
        (["--at-most", "cost_usd=nan"], "finite"),
        (["--at-most", "cost_usd"], "FIGURE=NUMBER"),
        (["--out", "."], "already holds other files"),
    ],
)
def test_a_bad_argument_spends_and_reveals_nothing(study, server, monkeypatch, options, cause):
    monkeypatch.chdir(study.folder)
    assert cause in cli_error("smoke", study.folder, "--run", *options)
    assert (server.requests, reveals(study)) == ([], [])


def test_wording_is_set_beside_repetition(study):
    scores = cli_json("smoke", study.folder, "--run")
    effect = scores["wording"]["m"]
    assert (effect["variants"], effect["cases"], effect["repetitions"]) == (["m", "m/deep"], 2, 2)
    # The passes score 0.5 and 0 for one wording, and 1 and 1 for the other.
    flags = effect["checks"]["flags"]
    assert (flags["scores"], flags["range"]) == ({"m": 0.25, "m/deep": 1}, 0.75)
    assert (flags["between_variants"]["value"], flags["between_repetitions"]["value"]) == (0.75, 0.25)
    assert (effect["overlap_between_variants"]["value"], effect["overlap_between_repetitions"]["value"]) == (0.25, 0.5)
    assert scores["arms"]["m"]["format"]["value"] is None
    assert "2 wordings of 'm'" in cli("smoke", study.folder)


def test_variants_are_compared_only_on_cases_that_all_have(study):
    cli("run", study.folder, "--arm", "m")
    assert cli_json("smoke", study.folder)["wording"] == {}
    cli("run", study.folder, "--case", "t1")
    assert cli_json("smoke", study.folder)["wording"]["m"]["cases"] == 1


def test_an_edited_prompt_is_never_given_the_old_prompts_score(study):
    cli("smoke", study.folder, "--run")
    edit_protocol(study, "Be thorough.", "Be quick.")
    assert "has changed" in cli_error("smoke", study.folder)
    edit_protocol(study, "variants.deep", "variants.quick")
    arms = cli_json("smoke", study.folder, "--run")["arms"]
    assert {name: arm["flags"]["value"] for name, arm in arms.items()} == {"m": 0.25, "m/quick": 0.25}
    assert cli_json("smoke", study.folder, "--arm", "m/deep")["arms"]["m/deep"]["flags"]["value"] == 1


def test_only_a_threshold_in_the_protocol_is_an_amendment(study):
    cli("smoke", study.folder, "--run", "--at-least", "flags=0.1")
    edit_protocol(study, "repetitions = 2", "repetitions = 2\nsmoke.at_least.flags = 0.2")
    cli("smoke", study.folder)
    assert [event.detail["changed"] for event in rows(study, "events") if event.kind == "amendment"] == [["smoke"]]
