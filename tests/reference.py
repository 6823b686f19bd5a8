"""Writes docs/reference.md from the code: python -m tests.reference"""

import ast
import inspect
import json
from itertools import pairwise
from types import UnionType
from typing import Annotated, Union, get_args, get_origin

import click
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from reviewbench.cli.main import commands
from reviewbench.domain.protocol.arm_settings import KINDS
from reviewbench.domain.protocol.study_toml import Protocol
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


def documented_fields(model):
    """Each field, with the docstring under it. The product leaves those unread, to start sooner."""
    meanings = {}
    for base in reversed(model.__mro__[: model.__mro__.index(BaseModel)]):
        for field, below in pairwise(ast.parse(inspect.getsource(base)).body[0].body):
            if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr):
                meanings[field.target.id] = below.value.value
    return {name: (field, meanings.get(name, "")) for name, field in model.model_fields.items()}


def key_table(fields):
    if not any(docstring for _, docstring in fields.values()):
        return f"Keys: {', '.join(f'`{name}`' for name in fields)}."

    def row(name, field, docstring):
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        unset = default is None or isinstance(default, BaseModel) or default in ("", [], {}, ())
        shown = "required" if field.is_required() else "" if unset else f"`{json.dumps(to_jsonable_python(default))}`"
        meaning = " ".join(docstring.split()).replace("|", "\\|")
        return f"| `{name}` | {shown} | {meaning} |"

    return "\n".join(
        ["| Key | Default | Meaning |", "|---|---|---|", *(row(name, *item) for name, item in fields.items())]
    )


def settings_sections(heading, fields, path, written):
    yield f"### {heading}\n\n{key_table(fields)}"
    for name, (field, _) in fields.items():
        for model, shape in models_in(field.annotation) if name != "arms" else []:
            if model not in written:
                written.add(model)
                inner = f"{path}{name}" + ".NAME" * ("NAME" in shape)
                title = f"`{shape.format(path + name)}`"
                yield from settings_sections(title, documented_fields(model), f"{inner}.", written)


def arm_sections(written):
    every_kind = [documented_fields(model) for model in KINDS.values()]
    shared = {name: field for name, field in every_kind[0].items() if all(name in kind for kind in every_kind)}
    del shared["kind"]
    yield from settings_sections("`[arms.NAME]`, of any kind", shared, "arms.NAME.", written)
    for kind, model in KINDS.items():
        own = {name: field for name, field in documented_fields(model).items() if name not in (*shared, "kind")}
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
        *settings_sections("Top level", documented_fields(Protocol), "", written),
        *arm_sections(written),
    ]
    return "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
