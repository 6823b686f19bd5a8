"""Who is asking, and whether they may. It is checked on every request, so a revoked link stops at once."""

import logging
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reviewbench.domain.vocabulary import Role
from reviewbench.store.engine.transactions import StorageError
from reviewbench.store.group_commit import GroupCommit
from reviewbench.store.study_store import Store
from reviewbench.web.server.security_headers import SECURITY_HEADERS
from reviewbench.web.sessions import signed_in
from reviewbench.web.sign_in_notice import NO_DATABASE, sign_in_notice

_LOG = logging.getLogger(__name__)

# These hold nothing of the study, or check for themselves.
_UNGUARDED = ("/join/", "/api/", "/assets/", "/static/", "/favicon", "/_stcore/health")
_LEADS_ONLY = ("/_stcore/upload_file", "/_stcore/metrics", "/download/", "/media/")
# When the server restarts, Streamlit's "Connection error" dialog would take the focus from a half-typed note, and the
# rest of the note would be read as shortcuts. No option turns it off, but its host's settings do.
_HOST_CONFIG = {"allowedOrigins": [], "useExternalAuthToken": False, "metricsUrl": "off", "blockErrorDialogs": True}


class Guard:
    """Keeps anyone with no link out of Streamlit altogether, and keeps pages from loading anything from outside."""

    def __init__(self, app: ASGIApp, store: Store) -> None:
        self.app = app
        self.store = store
        self.writer = GroupCommit(store)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SECURITY_HEADERS)
            await send(message)

        scope.update(store=self.store, writer=self.writer)
        try:
            await self._answer(scope, receive, send_with_headers)
        except StorageError as error:
            _LOG.error("%s", error)
            if scope["type"] == "websocket":
                await send({"type": "websocket.close", "code": 1013})
            else:
                await sign_in_notice(503, NO_DATABASE)(scope, receive, send_with_headers)

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] == "/_stcore/host-config":
            await JSONResponse(_HOST_CONFIG)(scope, receive, send)
        elif scope["type"] == "lifespan" or await self._admits(HTTPConnection(scope)):
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await sign_in_notice(200 if scope["path"] == "/" else 403)(scope, receive, send)

    async def _admits(self, connection: HTTPConnection) -> bool:
        path, origin = connection.scope["path"], connection.headers.get("origin")
        if connection.scope["type"] == "websocket":
            # Given a foreign origin, Streamlit would ask an outside service for this machine's address.
            if origin and urlsplit(origin).netloc != connection.headers.get("host"):
                return False
        elif path.startswith(_UNGUARDED):
            return True
        person = await run_in_threadpool(signed_in, self.store, connection.cookies)
        return person is not None and (person.role == Role.LEAD or not path.startswith(_LEADS_ONLY))
