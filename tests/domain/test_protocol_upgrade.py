import pytest

from reviewbench.domain.protocol.protocol_upgrade import upgraded_protocol
from reviewbench.domain.protocol.study_toml import parse_protocol


@pytest.mark.parametrize(
    ("rule", "kept"),
    [
        ("[adoption]\r\nsupported_margin = 0.5 # Wide.\r\nmin_recall = 0.4\r\n", {"min_recall": 0.4}),
        ("adoption = { supported_margin = 1, min_recall = 0.4 }", {"min_recall": 0.4}),
        ("adoption.supported_margin = 0.5", {}),
        ("[adoption]\n'supported_margin' = 0.5", {}),
    ],
)
def test_the_retired_key_goes_however_it_was_written_and_the_rest_stays(rule, kept):
    upgraded = upgraded_protocol(f"# Our study.\nraters = 3\n{rule}")
    assert parse_protocol(upgraded).stated() == {"raters": 3, "adoption": kept}
    assert "# Our study." in upgraded
    assert upgraded_protocol(upgraded) == upgraded
