"""The routes that the browser components call. Each takes and gives JSON, for any signed-in person."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from reviewbench.domain import limits
from reviewbench.domain.errors import UserError
from reviewbench.domain.fields import explain
from reviewbench.rating import answers, corrections, deck, history, matching, resolution, todo
from reviewbench.rating.code import listing, overview, search
from reviewbench.rating.people import Person
from reviewbench.store.study import Study
from reviewbench.store.transactions import StorageError
from reviewbench.web.guard import has_csrf_token, signed_in

Handler = Callable[[Study, Person, Any], BaseModel | None]


class Nothing(BaseModel):
    pass


_CALLS: dict[str, tuple[type[BaseModel], Handler]] = {
    "deck": (deck.DeckRequest, deck.next_deck),
    "answers": (answers.Answers, answers.save_answers),
    "history": (history.HistoryRequest, history.own_history),
    "todo": (Nothing, lambda study, person, _: todo.other_work(study, person)),
    "split": (corrections.SplitRequest, corrections.split_card),
    "undo": (matching.Change, corrections.undo_change),
    "step-back": (overview.CaseRequest, corrections.step_back),
    "disagreements": (Nothing, lambda study, person, _: resolution.open_disagreements(study, person)),
    "matching/list": (Nothing, lambda study, person, _: matching.list_matching(study, person)),
    "matching/open": (matching.OpenRequest, matching.open_matching),
    "matching/save": (matching.Matching, matching.save_matching),
    "case": (overview.CaseRequest, lambda study, _, request: overview.case_overview(study, request)),
    "code": (listing.ListingRequest, lambda study, _, request: listing.list_code(study, request)),
    "search": (search.SearchRequest, lambda study, _, request: search.search_code(study, request)),
}


def _route(name: str, model: type[BaseModel], handler: Handler) -> Route:
    def respond(request: Request, body: bytes) -> Response:
        study: Study = request.scope["study"]
        try:
            person = signed_in(study, request.cookies)
            if person is None or not has_csrf_token(study, person, request):
                return _refusal(403, "You are signed out. Open your personal link, or ask your lead for a new one.")
            result = handler(study, person, model.model_validate_json(body)) or Nothing()
        except ValidationError as error:
            return _refusal(422, f"The request is not valid: {explain(error)}.")
        except StorageError:
            return _refusal(503, "The server cannot use its database just now. Tell your lead.")
        except UserError as error:
            return _refusal(409, str(error))
        return Response(result.model_dump_json(), headers={"cache-control": "no-store"}, media_type="application/json")

    async def endpoint(request: Request) -> Response:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > limits.REQUEST_BYTES:
                return _refusal(413, f"The request is over the limit of {limits.REQUEST_BYTES // limits.MEGABYTE} MB.")
        return await run_in_threadpool(respond, request, bytes(body))

    return Route(f"/api/{name}", endpoint, methods=["POST"])


def _refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


ROUTES = [_route(name, *call) for name, call in _CALLS.items()]
