"""Keys stay out of the protocol and out of what arms print."""

import json

import pytest
from sqlalchemy import func

from reviewbench.store import tables
from reviewbench.store.study_store import Store
from reviewbench.support.errors import UserError
from tests.runner.support import added_file, cases, completion, edit_protocol, model_arm, reply, rows, script_arm
from tests.support import cli, cli_error

KEY = "0a1b2c3d4e5f6a7b8c9d"
MODEL = 'kind = "openai"\nmodel = "m"\n'
SERVICE = 'kind = "http"\nurl = "http://127.0.0.1:9"\n'


def command(*words):
    return f"[arms.a]\ncommand = {json.dumps(['tool', *words])}"


def stored_bytes(study):
    return repr([rows(study, name) for name in tables.metadata.tables])


@pytest.mark.parametrize(
    "text",
    [
        command("--api-key", KEY),
        command(f"--token={KEY}"),
        command("-H", f"Authorization: Bearer {KEY}"),
        command("-H", f"X-Api-Key: {KEY}"),
        command("-c", f"GITHUB_PAT={KEY} review --all"),
        command("-c", f"review --password {KEY}"),
        command(f"postgresql://me:{KEY}@db/reviews"),
        command("curl", "-u", "me:hunter"),
        command("/usr/bin/curl", "-sSu", f"me@example.com:{KEY}"),
        command("curl", f"-ume:{KEY}"),
        command("-c", f"curl --silent --user 'me:{KEY}' http://127.0.0.1:9"),
        command(f"ghp_{KEY}00"),
        command("-H", f"Authorization: token {KEY}"),
        command("-c", f"curl -H 'Authorization: Api-Key {KEY}' http://127.0.0.1:9"),
        command("-H", f"Cookie: theme=dark; session={KEY}"),
        command("--cookie", f"session={KEY}"),
        command(f"OPENROUTER_KEY={KEY}"),
        command("--openai-key", KEY),
        command("-c", f"review --openai-key {KEY}"),
        f'[arms.a]\n{MODEL}extra_body = {{ openai_key = "{KEY}" }}',
        f'[arms.a]\n{MODEL}extra_body = {{ authorization = "token {KEY}" }}',
        f'[arms.a]\n{MODEL}api_key_header = "sk-proj-{KEY}00"',
        f'[arms.a]\nkind = "http"\nurl = "http://127.0.0.1:9/hook/sk-proj-{KEY}00"',
        command() + f'\ninstructions = """Use\nsk-proj-{KEY}00"""',
        command() + f'\nvariants.b.instructions = "Use sk-proj-{KEY}00"',
        command() + f'\nnotes = {{ database = "postgres://me:{KEY}@db/x" }}',
        command() + f'\nenv = {{ GITHUB_PAT = "{KEY}" }}',
        f'[arms.a]\n{SERVICE}body = {{ prompt = "{{prompt}}", login = {{ apiKey = "{KEY}" }} }}',
        f'[arms.a]\n{MODEL}extra_body = {{ api_key = "{KEY}" }}',
        f'[arms.a]\n{MODEL}headers = {{ X-Auth = "{KEY}" }}',
        f'[arms.a]\n{MODEL}headers = {{ X-Upstream = "Bearer {KEY}" }}',
        f'[machine.judge]\n{MODEL}extra_body = {{ other = "sk-proj-{KEY}00" }}',
    ],
)
def test_a_written_key_is_refused_and_never_stored(make_study, text):
    study = make_study()
    study.replace_protocol_file(text)
    with pytest.raises(UserError, match=r"write \{env:NAME\}") as refusal:
        Store.open(study.folder)
    assert KEY not in str(refusal.value) + stored_bytes(study)


@pytest.mark.parametrize(
    ("text", "where"),
    [
        ("# api_key = {}", "line 2: the comment"),
        ("repetitions = 1  # with {}", "line 2: the comment"),
        ('[arms.a]\ncommand = ["tool"]\nnotes = "Runs with {}"', "arms.a.notes"),
    ],
)
def test_a_key_in_a_comment_or_a_note_is_refused(make_study, text, where):
    with pytest.raises(UserError, match=where):
        make_study(protocol=text.format(f"sk-ant-{KEY}00"))


@pytest.mark.parametrize(
    "text",
    [
        command("--max-tokens", "100000000", "--api-key", "none", "--token", "{env:T}", "--key", "certs/client.pem"),
        command("-Dsonar.projectKey=shop-2024", "--api-key-env", "OPENAI_API_KEY", "--token", "GITHUB_TOKEN"),
        command("-c", 'curl -H "Authorization: Bearer $TOKEN" "https://me:${PASSWORD}@host"'),
        command("-c", "rows.sort(key=operator.itemgetter(1)); token=os.environ['T']", "sk-learn-compatible-reviewer"),
        command("curl", "-u", "me:{env:T}", "--url", "http://127.0.0.1:9", "--user-agent", "bot:1", "-u", "me"),
        command("-c", 'docker run -u 1000:1000 tools curl -u "me:$PASSWORD" http://127.0.0.1:9'),
        command("--cache-key", KEY, f"-Dsonar.projectKey={KEY}", f"SORT_KEY={KEY}", "--group-key", "created_at_2024"),
        command("-H", "Cookie: theme=dark; session={env:S}", "-H", "Authorization: token {env:T}"),
        command("--ssh-key", f"/keys/{KEY}", "--openai-key", "{env:K}", "LLM_KEY=$OPENROUTER_KEY"),
        command() + '\nmodel = "xai-grok-code-fast-1-0825"\ninstructions = "Flag postgres://user:password@host."',
        command("docker", "run", "--user", "1000:1000", "tools", "curl"),
        command("--auth", "oauth", "--model", "hf_models_reviewer_large", "Basic correctness matters"),
        f'[arms.a]\n{MODEL}extra_body = {{ prompt_cache_key = "study-2027-01", eos_token = "<|im_end|>" }}',
        command("-p", "Look at authorization: missing permissions. Then style."),
    ],
)
def test_what_only_resembles_a_key_is_taken(make_study, text):
    assert "a" in make_study(protocol=text).protocol.arms


@pytest.mark.parametrize("form", ["https://me:{}@{}", "https://ghp_{}00@{}", "https://{1}?private_token={0}"])
def test_a_key_in_a_cases_address_is_refused(make_study, add_tables, tmp_path, form):
    study, place = make_study(), "forge.test/o/sk-learn-tutorials-2024/pull/1"
    (patch := tmp_path / "a.diff").write_text(added_file("a.py", ["x = 1"]))
    refusal = cli_error("case", study.folder, "--patch", patch, "--url", form.format(KEY, place))
    assert "api_key_env" in refusal and KEY not in refusal + stored_bytes(study)
    refusal = add_tables(study, run=cli_error, cases=[{"case": "c1", "url": form.format(KEY, place)}])
    assert "case 'c1'" in refusal and KEY not in refusal + stored_bytes(study)
    cli("case", study.folder, "--patch", patch, "--url", f"https://me@{place}?w=1")


def test_a_named_key_is_sent_and_neither_stored_nor_shown(serve, study_of, monkeypatch):
    monkeypatch.setenv("K", KEY)
    model, service = serve(completion()), serve(reply({"comments": [KEY]}))
    arms = model_arm(model, 'headers = { X-Api-Key = "{env:K}" }\nextra_body = { login = { token = "{env:K}" } }')
    arms += f'[arms.h]\nkind = "http"\nurl = "{service.url}"\nbody = {{ code = "{{diff}}", token = "{{env:K}}" }}\n'
    echo = "print(json.dumps({'findings': [sys.argv[1], os.environ['TOOL_KEY']]}))"
    arms += script_arm(echo, "{env:K}", more='env = { TOOL_KEY = "{env:K}" }')
    study = study_of(arms, cases=cases(diff=added_file("a.py", ["{env:K}"])))
    said = cli("run", study.folder, "--dry-run") + cli("run", study.folder)
    [asked], [posted] = model.requests, service.requests
    assert asked.headers["x-api-key"] == asked.body["login"]["token"] == posted.body["token"] == KEY
    assert KEY not in asked.prompt + posted.body["code"] + said + stored_bytes(study)
    assert [finding.text for finding in rows(study, "findings")][1:] == ["[key removed]"] * 3


def test_a_named_key_that_is_missing_is_found_before_anything_runs(study_of):
    study = study_of(script_arm("", "{env:NOT_SET_KEY}"))
    assert "NOT_SET_KEY is not set" in cli_error("run", study.folder)
    assert not rows(study, "runs")


def test_a_study_that_has_stored_a_key_opens_and_runs_once_the_key_is_named(study_of, monkeypatch):
    monkeypatch.setenv("K", KEY)
    study = study_of(script_arm("""print('{"findings": []}')""", "--token", "{env:K}"), 2, cases=cases(2))
    cli("run", study.folder, "--case", "c1")
    edit_protocol(study, "{env:K}", KEY)
    with study.write() as connection:
        connection.execute(tables.study.update().values(protocol=(study.folder / "study.toml").read_text()))
        recorded = tables.runs.c.configuration
        connection.execute(tables.runs.update().values(configuration=func.replace(recorded, "{env:K}", KEY)))
    cli("status", study.folder)
    assert "arms.tool.command seems to hold a key" in cli_error("run", study.folder)
    edit_protocol(study, KEY, "{env:K}")
    cli("run", study.folder)
    assert [run.status for run in rows(study, "runs")] == ["completed"] * 4


@pytest.mark.parametrize(
    ("name", "value", "printed"),
    [
        ("GITHUB_PAT", KEY, KEY),
        ("DB_PASS", KEY, KEY),
        ("ANYTHING", f"ghp_{KEY}00", f"ghp_{KEY}00"),
        ("WAREHOUSE", "postgresql://me:hunter@db/x", "postgresql://me:hunter@db/x"),
        ("WAREHOUSE", f"postgresql://me:{KEY}@db/x", KEY),
    ],
)
def test_an_inherited_secret_is_struck_from_output(study_of, monkeypatch, tmp_path, name, value, printed):
    monkeypatch.setenv(name, value)
    (answer := tmp_path / "answer").write_text(json.dumps({"findings": [f"The hunter saw {printed}"]}))
    study = study_of(script_arm("print(open(sys.argv[1]).read())", str(answer)))
    cli("run", study.folder)
    assert [finding.text for finding in rows(study, "findings")] == ["The hunter saw [key removed]"]
    assert printed not in stored_bytes(study)


def test_a_named_key_is_struck_from_saved_output(study_of, tmp_path, monkeypatch):
    monkeypatch.setenv("TEAM", "quiet-harbour-42")
    study = study_of('[arms.tool]\ncommand = ["tool", "{env:TEAM}"]')
    (tmp_path / "out.json").write_text('{"findings": ["It logs quiet-harbour-42."]}')
    cli("import", study.folder, tmp_path / "out.json", "--arm", "tool", "--case", "c1")
    assert [finding.text for finding in rows(study, "findings")] == ["It logs [key removed]."]


@pytest.mark.parametrize("way", ["command", "model", "import"])
def test_a_guessed_secret_that_the_change_holds_is_left_alone(study_of, serve, monkeypatch, tmp_path, way):
    for name, value in {"SONAR_PROJECT_KEY": "acme_shop", "TEAM": "quiet-harbour-42", "DB_PASS": KEY}.items():
        monkeypatch.setenv(name, value)
    finding = {"text": f"acme_shop logs quiet-harbour-42 and {KEY}", "path": "acme_shop/cart.py", "line": 1}
    (answer := tmp_path / "answer.json").write_text(json.dumps({"findings": [finding]}))
    more = 'scope = "changed_lines"\napi_key_env = "TEAM"'
    if way == "model":
        arm = model_arm(serve(completion(answer.read_text())), more)
    else:
        arm = script_arm("print(open(sys.argv[1]).read())", str(answer), more=more)
    study = study_of(arm, cases=cases(diff=added_file("acme_shop/cart.py", ["log('quiet-harbour-42')"])))
    if way == "import":
        cli("import", study.folder, answer, "--arm", "tool", "--case", "c1")
    else:
        cli("run", study.folder)
    found = [(row.path, row.text) for row in rows(study, "findings")]
    assert found == [("acme_shop/cart.py", "acme_shop logs [key removed] and [key removed]")]
    assert KEY not in stored_bytes(study)
