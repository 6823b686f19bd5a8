"""Writes docs/reference.md from the code: python -m tests.reference"""

import ast
import inspect
import json
from enum import Enum
from itertools import pairwise
from types import UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

import click
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from reviewbench.cli.main import commands
from reviewbench.domain.protocol.arm_settings import KINDS
from reviewbench.domain.protocol.machine_settings import MODEL_KEYS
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


def choices_in(annotation):
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return [member.value for member in annotation]
    if get_origin(annotation) is dict or float in get_args(annotation):
        return []
    return [choice for argument in get_args(annotation) for choice in choices_in(argument)]


def quoted(names):
    return ", ".join(f"`{name}`" for name in names)


def key_row(name, field, docstring):
    default = None if field.is_required() else field.get_default(call_default_factory=True)
    unset = default is None or isinstance(default, BaseModel) or default in ("", [], {}, ())
    shown = "" if unset else f"`{json.dumps(to_jsonable_python(default))}`"
    # An arm's kind is worked out before its fields are checked.
    if field.is_required() and name != "kind":
        shown = "required"
    meaning = " ".join(docstring.split()).replace("|", "\\|")
    if choices := list(KINDS) if name == "kind" else choices_in(field.annotation):
        meaning += f" Values: {quoted(choices)}."
    return f"| `{name}` | {shown} | {meaning} |"


def key_table(fields):
    if not any(docstring for _, docstring in fields.values()):
        return f"Keys: {quoted(fields)}."
    rows = (key_row(name, *item) for name, item in fields.items())
    return "\n".join(["| Key | Default | Meaning |", "|---|---|---|", *rows])


def settings_sections(heading, fields, path):
    yield f"### {heading}\n\n{key_table(fields)}"
    tables = {}
    for name, (field, _) in fields.items():
        for model, shape in models_in(field.annotation):
            tables.setdefault(model, []).append(shape.format(path + name))
    for model, names in tables.items():
        if names == ["[arms.NAME]"]:
            yield from arm_sections()
        elif path == "machine.":
            yield (
                f"### {quoted(names)}\n\nKeys: {quoted(MODEL_KEYS)}.\n\n"
                "They have the meanings and defaults of an openai or anthropic arm's. The kind and model are required."
            )
        else:
            yield from settings_sections(quoted(names), documented_fields(model), names[0].strip("[]") + ".")


def arm_sections():
    """Each key once, under the kinds that share it, and again only for a kind that changes it."""
    groups = {}
    for model in KINDS.values():
        for name, field in documented_fields(model).items():
            owner = next(base for base in model.__mro__ if name in inspect.get_annotations(base))
            kinds = tuple(other for other in KINDS if issubclass(KINDS[other], owner))
            groups.setdefault(kinds, {})[name] = field
    for kinds in sorted(groups, key=len, reverse=True):
        which = "any kind" if len(kinds) == len(KINDS) else f"kind {quoted(kinds)}"
        yield from settings_sections(f"`[arms.NAME]` of {which}", groups[kinds], "arms.NAME.")


def reference():
    sections = [
        "# Commands and `study.toml`",
        "This page has every option and key, with its default. [The method](method.md#words) explains the words that "
        "it uses, such as *reveal*, *card* and *look*. `python -m tests.reference` generates it from the code.",
        "## Commands",
        "Success exits 0. A mistake exits non-zero with one message, and changes nothing.",
        *command_sections(),
        "## `study.toml`",
        "An arm takes the keys of every table below that names its kind.",
        *settings_sections("Top level", documented_fields(Protocol), ""),
    ]
    return "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
