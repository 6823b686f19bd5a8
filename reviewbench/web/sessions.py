"""Who is behind a request."""

import hmac
from collections.abc import Mapping

from starlette.requests import Request

from reviewbench.rating.sign_in import Person, authenticate
from reviewbench.store.study_store import Store
from reviewbench.support.hashing import digest

CSRF_HEADER = "x-reviewbench-csrf"


def cookie_name(store: Store) -> str:
    """Browsers share cookies between a host's ports, so each study has its own."""
    return f"reviewbench_{store.key}"


def signed_in(store: Store, cookies: Mapping[str, str]) -> Person | None:
    return authenticate(store, cookies.get(cookie_name(store)))


def csrf_token(store: Store, person: Person) -> str:
    """It also stops one person's open tab from saving under another who has since signed in on that browser."""
    return digest(store.secret, "csrf", person.id)


def has_csrf_token(store: Store, person: Person, request: Request) -> bool:
    return hmac.compare_digest(request.headers.get(CSRF_HEADER, "").encode(), csrf_token(store, person).encode())
