"""Role-checked downloads, under /download/. Streamlit's own download links would need no session."""

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from reviewbench.rating.sign_in import Person
from reviewbench.store.study_store import Store
from reviewbench.support.errors import UserError
from reviewbench.web.server.guard import for_revealed_leads

_MEDIA_TYPES = {"zip": "application/zip", "html": "text/html", "json": "application/json"}


def _content(study: Store, name: str, baseline: str | None) -> bytes | None:
    # Imported here, so that a server that only raters use never loads the analysis.
    from reviewbench.export.delivery import zipped
    from reviewbench.export.private_export import private_files
    from reviewbench.export.sanitized_export import sanitized_files
    from reviewbench.report.html_report import html_report
    from reviewbench.web.kept_reports import current_report

    match name:
        case "sanitized.zip" | "sanitized-hidden-arms.zip":
            return zipped(sanitized_files(study, baseline, hide_arms=name != "sanitized.zip"))
        case "private.zip":
            return zipped(private_files(study))
        case "report.html":
            return html_report(current_report(study, baseline)).encode()
        case "report.json":
            return current_report(study, baseline).model_dump_json(indent=2).encode()
    return None


def _download(study: Store, lead: Person, request: Request) -> Response:
    from reviewbench.export.delivery import log_export

    name = request.path_params["name"]
    try:
        content = _content(study, name, request.query_params.get("baseline") or None)
    except UserError as error:
        return PlainTextResponse(str(error), 400)
    if content is None:
        return PlainTextResponse("There is no such download.", 404)
    log_export(study, lead.name, name)
    headers = {"content-disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type=_MEDIA_TYPES[name.rpartition(".")[2]])


ROUTES = [Route("/download/{name}", for_revealed_leads(_download))]
