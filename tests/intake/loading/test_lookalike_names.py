import pytest
from sqlalchemy import text

from reviewbench.domain.vocabulary import Role
from reviewbench.oversight.invitations import invite, revoke
from reviewbench.store import tables
from reviewbench.store.engine import backups
from reviewbench.store.engine.sqlite import open_sqlite
from reviewbench.store.engine.transactions import transaction
from reviewbench.store.person_names import person_ids
from reviewbench.store.reveals import lead_named
from reviewbench.store.study_store import Store
from tests.intake.loading.stored import rows
from tests.store.stored_studies import FORMATS
from tests.support import U, cli, cli_error, finding, rating

COMPOSED, DECOMPOSED = "caf\u00e9", "cafe\u0301"
TABLES = {
    "family": lambda name, number: {"cases": [{"case": f"c{number}", "family": name}]},
    "kind": lambda name, number: {"cases": [{"case": f"c{number}", "kind": name}]},
    "concern": lambda name, number: {"findings": [finding(f"f{number}", concern=name)]},
    "reference": lambda name, _: {"references": [{"case": "c1", "reference": name, "text": "A defect"}]},
}


@pytest.mark.parametrize("other", [DECOMPOSED, COMPOSED.upper()])
@pytest.mark.parametrize("noun", TABLES)
def test_a_second_spelling_is_refused(make_study, add_tables, noun, other):
    first, second = TABLES[noun](COMPOSED, 1), TABLES[noun](other, 2)
    together = {kind: first[kind] + second[kind] for kind in first}
    assert f"the {noun} '{other}' differs" in add_tables(make_study(), run=cli_error, **together)
    assert f"the {noun} '{other}' differs" in add_tables(make_study(**first), run=cli_error, **second)


def test_two_cases_may_spell_a_concern_differently(make_study):
    study = make_study(findings=[finding("f1", concern="K1"), finding("f2", case="c2", concern="k1")])
    assert len(rows(study, tables.concerns)) == 2


def test_a_family_cannot_span_the_splits_by_its_spelling(make_study, add_tables):
    study = make_study(cases=[{"case": "c1", "family": "Auth", "split": "tuning"}])
    refusal = add_tables(study, run=cli_error, cases=[{"case": "c2", "family": "auth", "split": "holdout"}])
    assert "both tuning and holdout" in refusal


def test_a_name_in_two_encodings_is_one_rater(make_study):
    study = make_study(findings=[finding("f1")], ratings=[rating("f1", COMPOSED, U), rating("f1", DECOMPOSED, U)])
    invite(study, DECOMPOSED.upper())
    revoke(study, COMPOSED)
    assert (len(rows(study, tables.people)), len(rows(study, tables.ratings))) == (1, 1)


def test_a_released_study_with_both_spellings_opens_and_is_exported(tmp_path):
    backups.write_backup(backups.open_backup(FORMATS / "0001.db")[0], tmp_path / "old.db")
    with transaction(open_sqlite(tmp_path / "old.db", is_backup=True), writing=True) as connection:
        connection.execute(text("UPDATE cases SET family = 'Auth', split = 'tuning'"))
        connection.execute(
            text(
                "INSERT INTO cases (id, name, key, position, needs_matching, family, split) "
                "VALUES (101, 'other', 'k', 'p', 0, 'auth', 'holdout')"
            )
        )
        for number, name in enumerate([DECOMPOSED, COMPOSED, f"{DECOMPOSED}-2"], 101):
            connection.execute(tables.people.insert().values(id=number, name=name, folded_name=name))
    study = Store.restore(tmp_path / "old.db", tmp_path / "study")
    with study.write() as connection:
        found = person_ids(connection, [DECOMPOSED, COMPOSED, f"{COMPOSED}-2"])
    assert found == {DECOMPOSED: 101, COMPOSED: 102, f"{COMPOSED}-2": 103}

    for name in found:
        invite(study, name, Role.LEAD)
    for name in (DECOMPOSED, COMPOSED):
        assert lead_named(study, name) == name
        revoke(study, name)
        assert [link.revoked_at is not None for link in rows(study, tables.links) if link.person_id == found[name]] == [
            True
        ]

    cli("export", study.folder, tmp_path / "private", "--private")
    copy = Store.create(tmp_path / "copy")
    cli("import", copy.folder, tmp_path / "private")
    assert {case.family for case in rows(copy, tables.cases)} == {"Auth", "auth"}
