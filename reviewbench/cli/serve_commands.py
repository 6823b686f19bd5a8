"""Commands that start the app."""

import socket
import sys
import threading
import webbrowser
from pathlib import Path

import click

from reviewbench.cli.import_commands import run_dedup
from reviewbench.cli.options import PATH, study_argument
from reviewbench.study import Study
from reviewbench.support.errors import UserError

host_option = click.option("--host", default="127.0.0.1", show_default=True, help="The interface to listen on.")
port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=8501, show_default=True, help="With 0, any free port."
)


@click.command()
@study_argument
@host_option
@port_option
@click.option("--public-url", metavar="URL", help="Where raters reach this server, such as a TLS proxy's address.")
def serve(folder: Path, host: str, port: int, public_url: str | None) -> None:
    """Serve the app. New findings are deduplicated first."""
    from reviewbench.oversight.invitations import remember_address
    from reviewbench.store.derived.current_state import count_new_findings
    from reviewbench.web.server import serving

    study = Study.open(folder)
    listener, address = _listen(host, port)
    remember_address(study.store, public_url or address)
    with study.store.read() as connection:
        has_new_findings = count_new_findings(connection)
    if has_new_findings:
        run_dedup(study)
    click.echo(f"Serving {folder} at {public_url or address}. Stop with Ctrl-C.")
    click.echo(f"Each person needs their own link: reviewbench invite {folder} NAME [--lead]")
    serving.serve(study.store, listener)


@click.command()
@click.argument("folder", metavar="[FOLDER]", type=PATH, required=False)
@host_option
@port_option
@click.option("--no-browser", is_flag=True, help="Only print the links.")
@click.option("--finished", is_flag=True, help="Build a larger study that is fully rated and reaches a decision.")
def demo(folder: Path | None, host: str, port: int, no_browser: bool, finished: bool) -> None:
    """Build the sample study, serve it, and print a rater's and a lead's link.

    It is built afresh in a temporary folder. Name a FOLDER to keep it, and to carry on there next time.
    """
    import tempfile

    from reviewbench.demo.build import build_sample
    from reviewbench.oversight.invitations import remember_address
    from reviewbench.store.study_folder import PROTOCOL_FILE
    from reviewbench.web.server import serving

    listener, address = _listen(host, port)
    folder = folder or Path(tempfile.mkdtemp(prefix="reviewbench-demo-"))
    click.echo(f"Preparing the sample study in {folder}. Its reviewers and earlier ratings are simulated.")
    study = Study.open(folder) if (folder / PROTOCOL_FILE).exists() else Study(build_sample(folder, finished=finished))
    remember_address(study.store, address)
    first = lead = study.invite("demo-lead", lead=True)
    if finished:
        click.echo(f"\nRead the results as the lead:\n  {lead}")
    else:
        first = study.invite("demo-rater")
        click.echo(f"\nFirst, rate a few claims as a rater:\n  {first}\nThen read the results as the lead:\n  {lead}")
        click.echo("\nTo see a larger study that reaches a decision, run the demo with --finished.")
    click.echo("\nStop with Ctrl-C.")
    if sys.stdout.isatty() and not no_browser:
        threading.Thread(target=webbrowser.open, args=[first], daemon=True).start()
    serving.serve(study.store, listener)


def _listen(host: str, port: int) -> tuple[socket.socket, str]:
    """A listening socket, and the address at which a browser finds it."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UserError(f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port.") from error
    # Accepted connections inherit this. Without it, each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return listener, f"http://{name}:{listener.getsockname()[1]}"


COMMANDS = [serve, demo]
