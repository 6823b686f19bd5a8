import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbench.domain.diff import parse_diff
from reviewbench.support.errors import UserError

DIFF = r"""diff --git "a/caf\303\251.py" "b/caf\303\251.py"
--- "a/caf\303\251.py"
+++ "b/caf\303\251.py"
@@ -7,2 +7,2 @@ def brew():
 first
-old
+new
\ No newline at end of file
diff --git a/old name.txt b/new name.txt
similarity index 100%
rename from old name.txt
rename to new name.txt
diff --git a/logo.png b/logo.png
deleted file mode 100644
Binary files a/logo.png and /dev/null differ
"""


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_paths_statuses_and_line_numbers(ending):
    files = parse_diff(DIFF.replace("\n", ending))
    assert [(file.path, file.status, file.binary) for file in files] == [
        ("café.py", "modified", False),
        ("new name.txt", "renamed", False),
        ("logo.png", "deleted", True),
    ]
    assert files[0].lines == [(" ", 7, 7, "first"), ("-", 8, None, "old"), ("+", None, 8, "new")]


@given(st.lists(st.sampled_from(DIFF.splitlines(keepends=True)) | st.text(max_size=8), max_size=12))
def test_any_text_gives_files_or_a_message(lines):
    try:
        assert all(isinstance(file.path, str) for file in parse_diff("".join(lines)))
    except UserError as error:
        assert "not a well-formed unified diff" in str(error)
