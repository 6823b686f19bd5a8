"""What a rater is told of a case."""

from pydantic import BaseModel
from sqlalchemy import Connection, select

from reviewbench.blinding.blinder import blind_texts
from reviewbench.domain.diff import ADDED, REMOVED
from reviewbench.intake.changes.merge_messages import without_numbers
from reviewbench.rating.code.case_code import load_case_code
from reviewbench.rating.code.code_listing import Line
from reviewbench.rating.code.places import Place, places_in_case
from reviewbench.store.engine.bulk_rows import AnyRow
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases
from reviewbench.support.errors import UserError


class CaseRequest(BaseModel):
    case: Line


class ChangedFile(BaseModel):
    path: str
    status: str
    added: int
    removed: int
    binary: bool


class CaseOverview(BaseModel):
    """It has no field for the case's id or address, which lead to the pull request, nor for what hints at a defect."""

    title: str
    context: str
    contract: str
    policy: str
    prior_comments: str
    files: list[ChangedFile]
    has_diff: bool
    has_repository: bool


def case_overview(store: Store, request: CaseRequest) -> CaseOverview:
    with store.read() as connection:
        code = load_case_code(connection, request.case)
        query = select(*cases.c["id", "key", "title", "context", "contract", "policy", "prior_comments"])
        case = connection.execute(query.filter_by(id=code.id)).one()
        title = shown_title(connection, case)
        *documents, comments = (text or "" for text in case[3:])
        context, contract, policy = blind_texts(connection, code.id, documents, plain=False)
        (prior_comments,) = blind_texts(connection, code.id, [comments], plain=True) if comments else [""]
    files = []
    for file in code.files.values():
        kinds = [line.kind for line in file.lines]
        counts = {"added": kinds.count(ADDED), "removed": kinds.count(REMOVED)}
        files.append(ChangedFile(path=file.path, status=file.status, binary=file.binary, **counts))
    return CaseOverview(
        title=title,
        context=context,
        contract=contract,
        policy=policy,
        prior_comments=prior_comments,
        files=files,
        has_diff=bool(code.diff),
        has_repository=code.repository is not None,
    )


def shown_title(connection: Connection, case: AnyRow) -> str:
    title = without_numbers(case.title or "")
    return blind_texts(connection, case.id, [title], plain=False)[0] if title else f"Change {case.key[:4]}"


def find_place(
    store: Store, case_name: str, path: str | None, line: int | None, end_line: int | None, side: str
) -> tuple[str, Place | None]:
    """A case's key and a place in it, for lead pages, which know cases by name."""
    with store.read() as connection:
        key = connection.scalar(select(cases.c.key).where(cases.c.name == case_name))
        if key is None:
            raise UserError(f"There is no case '{case_name}'.")
        return key, places_in_case(connection, key)(path, line, end_line, side)
