"""The raters' code viewer, for lead pages."""

from reviewbench.domain.vocabulary import Role, Side
from reviewbench.rating.code.case_overview import find_place
from reviewbench.store.study_store import Store
from reviewbench.web.panels.component import mount
from reviewbench.web.visit import require


def show_code(
    store: Store, case_name: str, path: str | None, line: int | None, end_line: int | None, side: str = Side.RIGHT
) -> None:
    case_key, place = find_place(store, case_name, path, line, end_line, side)
    mount(require(Role.LEAD), "inspect", case=case_key, place=place.model_dump() if place else None)
