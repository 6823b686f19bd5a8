from reviewbench.web.server.api import ROUTES
from tests.javascript.api_types import CALLS, DECLARATIONS, declarations


def test_the_browsers_types_are_those_of_the_models():
    assert DECLARATIONS.read_text(encoding="utf-8") == declarations(), "Run `python -m tests.javascript.api_types`."


def test_every_call_has_types():
    assert {route.path for route in ROUTES} == {f"/api/{name}" for name in CALLS}
