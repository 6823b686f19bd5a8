"""Arguments and options that commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)

study_argument = click.argument("folder", metavar="STUDY", type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")
lead_option = click.option(
    "--lead", metavar="NAME", help="The lead to log this reveal against. Without it, it counts against every lead."
)
