"""Writes docs/reference.md from the code: python -m tests.reference"""

import json
from types import UnionType
from typing import Annotated, Union, get_args, get_origin

import click
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from reviewbench.cli.main import commands
from reviewbench.domain.arms import KINDS
from reviewbench.domain.protocol import Protocol
from tests.support import ROOT

PAGE = ROOT / "docs/reference.md"


def command_sections():
    parent = click.Context(commands, info_name="reviewbench", terminal_width=110)
    for name, command in commands.commands.items():
        text = command.get_help(click.Context(command, parent, name, help_option_names=[]))
        yield f"### {name}\n\n```text\n{text.removeprefix('Usage: ')}\n```"


def models_in(annotation):
    """The settings classes in a field's type, each with its table's heading."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Annotated, Union, UnionType):
        return [found for argument in arguments for found in models_in(argument)]
    if origin in (list, tuple, dict):
        inner = models_in(arguments[origin is dict])
        return [(model, "[{}.NAME]" if origin is dict else "[[{}]]") for model, _ in inner]
    return [(annotation, "[{}]")] if isinstance(annotation, type) and issubclass(annotation, BaseModel) else []


def key_table(fields):
    def row(name, field):
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        unset = default is None or isinstance(default, BaseModel) or default in ("", [], {}, ())
        shown = "required" if field.is_required() else "" if unset else f"`{json.dumps(to_jsonable_python(default))}`"
        meaning = " ".join((field.description or "").split()).replace("|", "\\|")
        return f"| `{name}` | {shown} | {meaning} |"

    return "\n".join(["| Key | Default | Meaning |", "|---|---|---|", *(row(*item) for item in fields.items())])


def settings_sections(heading, fields, path, written):
    yield f"### {heading}\n\n{key_table(fields)}"
    for name, field in fields.items():
        for model, shape in models_in(field.annotation) if name != "arms" else []:
            if model not in written:
                written.add(model)
                inner = f"{path}{name}" + ".NAME" * ("NAME" in shape)
                title = f"`{shape.format(path + name)}`"
                yield from settings_sections(title, model.model_fields, f"{inner}.", written)


def arm_sections(written):
    every_kind = [model.model_fields for model in KINDS.values()]
    shared = {name: field for name, field in every_kind[0].items() if all(name in kind for kind in every_kind)}
    del shared["kind"]
    yield from settings_sections("`[arms.NAME]`, of any kind", shared, "arms.NAME.", written)
    for kind, model in KINDS.items():
        own = {name: field for name, field in model.model_fields.items() if name not in (*shared, "kind")}
        if own:
            yield from settings_sections(f'`[arms.NAME]` with `kind = "{kind}"`', own, "arms.NAME.", written)


def reference():
    written = set()
    sections = [
        "# Commands and `study.toml`",
        "Generated from the code by `python -m tests.reference`.",
        "## Commands",
        "Success exits 0. A mistake exits non-zero with one message, and changes nothing.",
        *command_sections(),
        "## `study.toml`",
        *settings_sections("Top level", Protocol.model_fields, "", written),
        *arm_sections(written),
    ]
    return "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
