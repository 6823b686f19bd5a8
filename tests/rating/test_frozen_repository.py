from reviewbench.rating.code.frozen_repository import Repository
from reviewbench.support import limits
from reviewbench.support.git import new_repository


def test_output_is_bounded_and_an_absent_file_gives_nothing(tmp_path):
    git = new_repository(tmp_path)
    (tmp_path / "small.py").write_bytes(b"total = 0\n")
    (tmp_path / "huge.txt").write_bytes(b"x" * 2 * limits.SOURCE_FILE_BYTES)
    git.run("add", ".")
    git.run("commit", "-m", "Start")
    assert git.first_bytes(3, "cat-file", "blob", "HEAD:huge.txt") == b"xxx"
    read = [Repository(tmp_path).read("HEAD", path) for path in ("small.py", "huge.txt", "absent.py")]
    assert read == ["total = 0\n", None, None]
