import ast
from collections import Counter

from tests.support import ROOT

MODULES = [path for path in (ROOT / "reviewbench").rglob("*.py") if path.name != "__init__.py"]


def repeated(names):
    return [name for name, times in Counter(names).items() if times > 1]


def test_a_files_name_means_one_thing():
    assert repeated(path.name for path in MODULES) == []


def test_a_public_class_name_means_one_thing():
    nodes = (node for path in MODULES for node in ast.parse(path.read_text(encoding="utf-8")).body)
    assert repeated(node.name for node in nodes if isinstance(node, ast.ClassDef) and node.name[0] != "_") == []
