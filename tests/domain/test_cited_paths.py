import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbench.domain.cited_paths import KnownPaths


@pytest.mark.parametrize(
    ("cited", "meant"),
    [
        ("b/src/app.py", "src/app.py"),
        ("b/app.py", "src/app.py"),
        ("/builds/7/src/app.py", "src/app.py"),
        ("../checkout/src/app.py", "src/app.py"),
        ("C:/work/src/app.py", "src/app.py"),
        ("app.py", "src/app.py"),
        ("util.py", None),
        ("vendor/src/app.py", None),
        ("/builds/7/other/app.py", None),
        ("/builds/7/go.mod", "go.mod"),
        ("/builds/7/lib/go.mod", None),
        ("b/tools/go.mod", None),
    ],
)
def test_a_cited_path_resolves_only_where_it_is_clear(cited, meant):
    assert KnownPaths(["src/app.py", "src/util.py", "lib/util.py", "go.mod"]).resolve(cited) == meant


paths = st.lists(st.sampled_from(["a", "b", "tools", "go.mod"]), min_size=1, max_size=4).map("/".join)


@given(st.sets(paths), st.sets(paths, min_size=1))
def test_a_real_path_means_itself_whatever_the_change_touched(changed, repository):
    known = KnownPaths(changed, repository)
    assert all(known.resolve(path) == known.resolve(f"/ci/checkout/{path}") == path for path in repository)


@pytest.mark.parametrize(
    ("cited", "meant"),
    [
        ("runs/bot/repo/go.mod", "go.mod"),
        ("repo/tools/go.mod", "tools/go.mod"),
        ("tools/go.mod", "tools/go.mod"),
        ("kafka/go.mod", None),
        ("repo/services/new/go.mod", None),
        ("repo/health.go", None),
    ],
)
def test_leading_folders_are_taken_off_only_if_the_repository_has_none_like_them(cited, meant):
    assert KnownPaths(["go.mod"], {"tools/go.mod", "services/kafka/health.go"}).resolve(cited) == meant
