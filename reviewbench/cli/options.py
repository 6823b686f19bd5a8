"""Arguments and options that commands share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from reviewbench.store.study_store import Store

PATH = click.Path(path_type=Path)

study_argument = click.argument("folder", metavar="STUDY", type=PATH)
lead_option = click.option(
    "--lead", metavar="NAME", help="The lead to log this reveal against. Without it, it counts against every lead."
)


def open_study(folder: Path, *, as_stored: bool = False) -> "Store":
    from reviewbench.store.study_store import Store

    return Store.open(folder, as_stored=as_stored)
