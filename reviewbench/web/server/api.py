"""The routes that the browser components call. Each takes and gives JSON, for any signed-in person."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from reviewbench.domain.fields import explain
from reviewbench.mining import candidate_screen
from reviewbench.rating import corrections, todo
from reviewbench.rating.cards import answers, deck, own_answers, resolution
from reviewbench.rating.code import case_overview, code_listing, code_search
from reviewbench.rating.matching import matched_cases, matching_work
from reviewbench.rating.rubric import review_scoring
from reviewbench.rating.sign_in import Person, person_with_link
from reviewbench.store.engine.transactions import StorageError
from reviewbench.store.group_commit import GroupCommit
from reviewbench.store.study_store import Store
from reviewbench.study import Study
from reviewbench.support import limits
from reviewbench.support.errors import UserError
from reviewbench.web.sessions import cookie_name, has_csrf_token, signed_in

_LOG = logging.getLogger(__name__)

Call = Callable[[Request, bytes], Awaitable[BaseModel | None]]


class Nothing(BaseModel):
    pass


class SignedOut(Exception):
    pass


def _simple(model: type[BaseModel], handler: Callable[[Store, Person, Any], BaseModel | None]) -> Call:
    def respond(request: Request, body: bytes) -> BaseModel | None:
        store = request.scope["store"]
        person = signed_in(store, request.cookies)
        if person is None or not has_csrf_token(store, person, request):
            raise SignedOut
        return handler(store, person, model.model_validate_json(body))

    return lambda request, body: run_in_threadpool(respond, request, body)


def _shared(model: type[BaseModel], work: Callable[..., BaseModel], *, saves_answers: bool) -> Call:
    """For the calls that every rater makes all the time. They share transactions, the check of the link included."""

    async def respond(request: Request, body: bytes) -> BaseModel:
        store: Store = request.scope["store"]
        writer: GroupCommit = request.scope["writer"]
        if not (token := request.cookies.get(cookie_name(store))):
            raise SignedOut

        def checked(connection: Any) -> BaseModel | None:
            person = person_with_link(connection, token)
            if person is None or not has_csrf_token(store, person, request):
                return None
            return work(connection, store.secret, person, model.model_validate_json(body))

        if (result := await writer.write(checked, saves_answers=saves_answers)) is None:
            raise SignedOut
        return result

    return respond


_deal = _shared(deck.DeckRequest, deck.deal_deck, saves_answers=False)


async def _deck(request: Request, body: bytes) -> BaseModel | None:
    dealt = await _deal(request, body)
    if isinstance(dealt, deck.Deck) and dealt.can_stop:
        dealt.can_stop = await run_in_threadpool(Study(request.scope["store"], in_app=True).is_settled)
    return dealt


_CALLS: dict[str, Call] = {
    "deck": _deck,
    "answers": _shared(answers.Answers, answers.record_answers, saves_answers=True),
    "history": _simple(own_answers.HistoryRequest, own_answers.own_history),
    "todo": _simple(Nothing, lambda store, person, _: todo.other_work(store, person)),
    "reviews": _simple(review_scoring.ReviewsRequest, review_scoring.next_reviews),
    "split": _simple(corrections.SplitRequest, corrections.split_card),
    "undo": _simple(matching_work.SavedEdit, corrections.undo_change),
    "step-back": _simple(case_overview.CaseRequest, corrections.step_back),
    "come-back": _simple(case_overview.CaseRequest, corrections.come_back),
    "disagreements": _simple(Nothing, lambda store, person, _: resolution.open_disagreements(store, person)),
    "matching/list": _simple(Nothing, lambda store, person, _: matching_work.list_matching(store, person)),
    "matching/open": _simple(matching_work.OpenRequest, matching_work.open_matching),
    "matching/matched": _simple(matched_cases.MatchedCasesRequest, matched_cases.matched_cases),
    "matching/hold": _simple(matching_work.HoldRequest, matching_work.hold_case),
    "matching/save": _simple(matching_work.Matching, matching_work.save_matching),
    "matching/reject": _simple(matching_work.Rejection, matching_work.reject_restatements),
    "defects/next": _simple(candidate_screen.NextCandidateRequest, candidate_screen.next_candidate),
    "defects/rule": _simple(candidate_screen.RulingRequest, candidate_screen.rule_on_candidate),
    "defects/undo": _simple(candidate_screen.TakeBackRequest, candidate_screen.take_back_ruling),
    "case": _simple(case_overview.CaseRequest, lambda store, _, request: case_overview.case_overview(store, request)),
    "code": _simple(code_listing.ListingRequest, lambda store, _, request: code_listing.list_code(store, request)),
    "search": _simple(code_search.SearchRequest, lambda store, _, request: code_search.search_code(store, request)),
}


def _route(name: str, call: Call) -> Route:
    async def endpoint(request: Request) -> Response:
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > limits.REQUEST_BYTES:
                    return _refusal(413, f"The request is over {limits.REQUEST_BYTES // limits.MEGABYTE} MB.")
            result = await call(request, bytes(body)) or Nothing()
        except ClientDisconnect:
            return _refusal(400, "The request was cut short.")
        except SignedOut:
            return _refusal(403, "You are signed out. Open your personal link, or ask your lead for a new one.")
        except ValidationError as error:
            return _refusal(422, f"The request is not valid: {explain(error)}.")
        except StorageError as error:
            _LOG.error("%s", error)
            return _refusal(503, "The server cannot use its database just now. Tell your lead.")
        except UserError as error:
            return _refusal(409, str(error))
        return Response(result.model_dump_json(), headers={"cache-control": "no-store"}, media_type="application/json")

    return Route(f"/api/{name}", endpoint, methods=["POST"])


def _refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


ROUTES = [_route(name, call) for name, call in _CALLS.items()]
