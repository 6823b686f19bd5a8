"""Role-checked downloads, under /download/. Streamlit's own download links would need no session."""

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from reviewbench.domain.vocabulary import Role
from reviewbench.store.engine.transactions import StorageError
from reviewbench.store.reveals import NotRevealed
from reviewbench.study import Study
from reviewbench.support.errors import UserError
from reviewbench.web.sessions import signed_in

_MEDIA_TYPES = {"zip": "application/zip", "html": "text/html", "json": "application/json", "md": "text/markdown"}


def _content(study: Study, name: str, baseline: str | None, volume: int | None) -> bytes | None:
    # Imported here, so that a server that only raters use never loads the analysis.
    from reviewbench.export.delivery import zipped
    from reviewbench.report.html_report import html_report
    from reviewbench.report.markdown_report import markdown_report
    from reviewbench.report.summary.one_page import summary_section

    match name:
        case "sanitized.zip" | "sanitized-hidden-arms.zip":
            return zipped(study.export_files(private=False, hide_arms=name != "sanitized.zip", baseline=baseline))
        case "private.zip":
            return zipped(study.export_files(private=True))
        case "report.html":
            return html_report(study.report(baseline, volume), study.name).encode()
        case "summary.md":
            return markdown_report(summary_section(study.report(baseline, volume), study.name)).encode()
        case "report.json":
            return study.report(baseline, volume).model_dump_json(indent=2).encode()
    return None


def _download(request: Request) -> Response:
    store, name = request.scope["store"], request.path_params["name"]
    person = signed_in(store, request.cookies)
    if person is None or person.role != Role.LEAD:
        return PlainTextResponse("Only a lead can download results.", 403)
    study = Study(store, person.name, in_app=True)
    try:
        # Asked first too, since even an error may name the arms.
        if not study.has_revealed():
            raise NotRevealed
        baseline, volume = request.query_params.get("baseline") or None, request.query_params.get("volume", "")
        content = _content(study, name, baseline, int(volume) if volume.isdecimal() and len(volume) <= 10 else None)
    except StorageError:
        raise
    except UserError as error:
        return PlainTextResponse(str(error), 403 if isinstance(error, NotRevealed) else 400)
    if content is None:
        return PlainTextResponse("There is no such download.", 404)
    study.log_export(name)
    headers = {"content-disposition": f'attachment; filename="{name}"', "cache-control": "no-store"}
    return Response(content, headers=headers, media_type=_MEDIA_TYPES[name.rpartition(".")[2]])


ROUTES = [Route("/download/{name}", _download)]
