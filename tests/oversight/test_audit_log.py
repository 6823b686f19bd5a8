import re

import pandas as pd
import pytest

from reviewbench.study import Study
from reviewbench.support.errors import UserError
from tests.support import cli, cli_error, finding


def test_the_log_says_what_came_in_and_went_out_and_by_which_door(make_study, tmp_path):
    store = make_study(1, findings=[finding("f1", arm="zephyrix", concern="k1")])
    study = Study(store)
    study.import_tables(runs=pd.DataFrame([{"case": "c1", "arm": "quillbot9"}]))
    cli("export", store.folder, tmp_path / "public")
    study.export(tmp_path / "private", private=True)
    entries = [(entry.who, entry.what, entry.detail) for entry in reversed(study.log())]
    assert [entry for entry in entries if "port" in entry[1]] == [
        ("command line", "import 1", "1 case, 1 run, 1 finding, 1 concern"),
        ("Python", "import 2", "1 run"),
        ("command line", "export", "sanitized, for publishing"),
        ("Python", "export", "private: the whole study"),
    ]
    assert not re.search("zephyrix|quillbot9|[0-9a-f]{10}", str(entries))
    assert study.log(2) == study.log()[:2]


def test_an_error_names_an_option_as_its_door_spells_it(make_study, add_tables):
    store, rows = make_study(), [finding("f1"), finding("f2", case="c2", arm="omega")]
    assert "--silence clean or --silence missing" in add_tables(store, run=cli_error, findings=rows)
    with pytest.raises(UserError, match='silence="clean" or silence="missing"'):
        Study(store).import_tables(findings=pd.DataFrame(rows))
