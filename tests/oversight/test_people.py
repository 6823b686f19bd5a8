import time

from reviewbench.oversight.invitations import remember_address
from reviewbench.rating.sign_in import DAY, authenticate
from tests.support import cli, cli_error, cli_json, finding


def token_of(link):
    return link.strip().rpartition("/join/")[2]


def test_a_link_signs_in_with_its_role_and_only_its_hash_is_stored(make_study):
    study = make_study()
    token = token_of(cli("invite", study.folder, "lead-1", "--lead"))
    person = authenticate(study, token)
    assert (person.name, person.role) == ("lead-1", "lead")
    assert authenticate(study, token[:-1]) is None
    assert not any(token.encode() in path.read_bytes() for path in study.folder.rglob("*") if path.is_file())


def test_links_end_when_replaced_revoked_or_expired(make_study, monkeypatch):
    study = make_study()
    replaced = token_of(cli("invite", study.folder, "rater-1"))
    expiring = token_of(cli("invite", study.folder, "Rater-1", "--days", 2))
    revoked = token_of(cli("invite", study.folder, "rater-2"))
    cli("revoke", study.folder, "rater-2")
    assert [bool(authenticate(study, token)) for token in (replaced, expiring, revoked)] == [False, True, False]
    later = time.time() + 3 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    assert authenticate(study, expiring) is None


def test_mistaken_names_are_explained(make_study):
    study = make_study()
    cli("invite", study.folder, "rater-1")
    assert "Did you mean 'rater-1'?" in cli_error("revoke", study.folder, "ratr-1")
    cli("invite", study.folder, "lead-1", "--lead")
    assert "is a lead" in cli_error("invite", study.folder, "Lead-1")
    assert "A name is one line" in cli_error("invite", study.folder, " ")


def test_links_point_at_the_public_address(make_study):
    study = make_study()
    remember_address(study, "https://rate.example.com/")
    assert cli("invite", study.folder, "rater-1").startswith("https://rate.example.com/join/")


def test_status_names_each_next_step_and_no_arm(make_study, add_tables):
    study = make_study()
    assert "The study is empty" in cli("status", study.folder)
    add_tables(study, findings=[finding("f1")])
    commands = [cli_json("status", study.folder)["next_command"].split()[1]]
    for step in (["dedup", study.folder], ["invite", study.folder, "rater-1"]):
        cli(*step)
        commands.append(cli_json("status", study.folder)["next_command"].split()[1])
    assert commands == ["dedup", "invite", "serve"]
    status = cli_json("status", study.folder)
    assert [status[name] for name in ("cases", "findings", "concerns", "ratings")] == [1, 1, 1, 0]
    assert "alpha" not in str(status) + cli("status", study.folder) + cli("log", study.folder)
