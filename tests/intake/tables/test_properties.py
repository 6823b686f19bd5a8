from contextlib import nullcontext, suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewbench.domain.records import TABLE_KINDS, columns_of
from reviewbench.intake.tables.table_files import read_tables
from reviewbench.support.errors import UserError
from tests.intake.tables.reading import FORMATS, read, written

KINDS = st.sampled_from(list(TABLE_KINDS))
TEXTS = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1).map(lambda text: f"x{text}")
AWKWARD = ["1", "0", "-1", "1,5", "1.000", "1e999", "9" * 400, "²", "٣", "NA", "true", "$", "'", "\0", "supported"]
CELLS = st.sampled_from(AWKWARD) | st.text(max_size=8) | st.floats() | st.integers() | st.booleans() | st.none()


def gives_records_or_a_message(kind, content, suffix):
    try:
        records = getattr(read_tables([(kind, f"table.{suffix}", content)]), kind)
    except UserError as error:
        assert str(error).startswith(f"table.{suffix}")
    else:
        assert all(isinstance(record, TABLE_KINDS[kind]) for record in records)


@pytest.mark.parametrize("suffix", FORMATS)
@given(kind=KINDS, content=st.binary() | st.text('case,arm;\t"\r\n\0{}[]:1').map(str.encode))
def test_any_bytes_give_records_or_a_message(suffix, kind, content):
    gives_records_or_a_message(kind, content, suffix)


@pytest.mark.parametrize("suffix", FORMATS)
@given(kind=KINDS, edits=st.lists(st.tuples(st.integers(0, 5000), st.binary(max_size=3)), max_size=4))
def test_a_damaged_table_gives_records_or_a_message(suffix, kind, edits):
    row = {"case": "c", "arm": "a", "text": "t", "finding": "f", "reference": "r", "rater": "r", "seconds": 1.5}
    content = bytearray(written([row | {"verdict": "supported"}] * 2, suffix))
    for position, replacement in edits:
        start = position % len(content)
        content[start : start + 1] = replacement
    gives_records_or_a_message(kind, bytes(content), suffix)


@pytest.mark.parametrize("suffix", ["csv", "json"])
@settings(max_examples=150)
@given(kind=KINDS, data=st.data())
def test_any_cells_give_records_or_a_message(suffix, kind, data):
    valid = {name: "supported" for name, field in TABLE_KINDS[kind].model_fields.items() if field.is_required()}
    names = st.sampled_from([*columns_of(TABLE_KINDS[kind]), "escaped", "source", "metrics", "calls", ""])
    row = valid | data.draw(st.dictionaries(names, CELLS, max_size=3))
    gives_records_or_a_message(kind, written([row, row], suffix), suffix)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "jsonl"])
@given(texts=st.lists(TEXTS, min_size=1, max_size=3))
def test_any_text_is_kept_as_it_is(suffix, texts):
    rows = [{"case": "007", "arm": "NA", "text": text} for text in texts]
    assert read("findings", written(rows, suffix), suffix) == rows


@given(thousandths=st.integers(0, 10**10), grouped=st.booleans(), continental=st.booleans())
def test_a_number_in_a_spreadsheets_style_is_read_rightly_or_refused(thousandths, grouped, continental):
    value = thousandths / 1000
    cell = format(value, ",.3f" if grouped else ".3f").removesuffix(".000")
    table = f'case,arm,seconds\nc,a,"{cell}"'
    if continental:
        table = f"case;arm;seconds\nc;a;{cell.translate(str.maketrans(',.', '.,'))}"
    with suppress(UserError) if grouped and 1000 <= value < 10**6 and value.is_integer() else nullcontext():
        assert read("runs", table)[0]["seconds"] == value
