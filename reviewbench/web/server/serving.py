"""Serves one study."""

import logging
import runpy
import socket
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

import streamlit as st
import uvicorn
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from streamlit.web.bootstrap import load_config_options

from reviewbench.rating.code.highlight import load_lexers
from reviewbench.rating.sign_in import DAY, authenticate
from reviewbench.store.engine.transactions import StorageError
from reviewbench.store.study_store import Store
from reviewbench.support import limits
from reviewbench.support.bundled import bundled
from reviewbench.web import visit
from reviewbench.web.panels.styling import ASSETS
from reviewbench.web.server import api, downloads
from reviewbench.web.server.guard import Guard
from reviewbench.web.sessions import cookie_name
from reviewbench.web.sign_in_notice import DEAD_LINK, NO_DATABASE, sign_in_notice

_LOG = logging.getLogger(__name__)

# Streamlit's own defaults send usage statistics and show tracebacks, which can hold an arm's name.
_STREAMLIT_OPTIONS = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "minimal",
    "logger.enableRich": False,
    "runner.magicEnabled": False,
    "runner.postScriptGC": False,
    "server.enableAgentApi": False,
    "server.fileWatcherType": "none",
    "server.headless": True,
    "server.maxUploadSize": limits.FILE_BYTES // limits.MEGABYTE,
    "theme.light.primaryColor": "#2563eb",
    "theme.dark.primaryColor": "#3b82f6",
}


class _Assets(StaticFiles):
    def file_response(self, *arguments: object, **options: object) -> Response:
        response = super().file_response(*arguments, **options)  # type: ignore[arg-type]
        # Revalidated each time, so that an upgraded server never meets an old script.
        response.headers["cache-control"] = "no-cache"
        return response


def _join(pages_for: Callable[[visit.Visit], Iterable[str]], request: Request) -> Response:
    store, token = request.scope["store"], request.path_params["token"]
    person = authenticate(store, token)
    if person is None:
        return sign_in_notice(403, DEAD_LINK)
    first_page, *_ = pages_for(visit.Visit(store, person))
    response = RedirectResponse(f"/{first_page}", 303, {"cache-control": "no-store"})
    secure = request.url.scheme == "https" or request.headers.get("x-forwarded-proto") == "https"
    response.set_cookie(cookie_name(store), token, max_age=365 * DAY, httponly=True, secure=secure, samesite="lax")
    return response


def serve(store: Store, listener: socket.socket) -> None:
    """Serve on a bound socket until interrupted."""
    visit.host(store)
    # Given a function, Streamlit never runs a file in pages/ by its URL.
    navigation = runpy.run_path(str(bundled("app.py")))

    def draw_page() -> None:
        try:
            navigation["navigate"]()
        except StorageError as error:
            _LOG.error("%s", error)
            st.error(NO_DATABASE)

    routes = [
        Route("/join/{token}", partial(_join, navigation["pages_for"])),
        # Streamlit's page asks for this. Its own way to set an icon would load NumPy and Pillow.
        Route("/favicon.png", lambda _: FileResponse(ASSETS / "icon.svg")),
        Mount("/assets", _Assets(directory=ASSETS)),
        *api.ROUTES,
        *downloads.ROUTES,
    ]
    app = st.App(draw_page, routes=routes, middleware=[Middleware(Guard, store=store)])
    # The first card needs them, and the first browser is busy with Streamlit's script meanwhile.
    threading.Timer(0.1, load_lexers).start()
    load_config_options(_STREAMLIT_OPTIONS)
    # An access log would hold the tokens of personal links.
    config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=3)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
