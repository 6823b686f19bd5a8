"""Role-checked downloads, under /download/. Wrap each handler in `guard.for_revealed_leads`."""

from starlette.routing import Route

ROUTES: list[Route] = []
