"""A preset and the lead's choices, as a section of study.toml."""

import textwrap
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import tomlkit

from reviewbench.domain.protocol.arm_settings import KINDS, GitHubArm, ModelArm
from reviewbench.runner.presets.catalogue import PRESETS, Preset
from reviewbench.support.doors import option
from reviewbench.support.errors import UserError, suggest

_WIDTH = 100
_PRICES = "# prices = { input = 1.0, output = 4.0 }   # USD per million tokens, so that cost can be compared\n"
_FREE = "prices = { per_hour = 0 }   # it runs on this machine; give a price to count the hardware\n"


class ArmSection(NamedTuple):
    text: str
    lacks_prices: bool


def arm_section(name: str, preset_name: str, rules: Sequence[str], choices: Mapping[str, Any]) -> ArmSection:
    """`choices` are keys of study.toml, which replace the preset's."""
    if preset_name not in PRESETS:
        known = f"The presets are: {', '.join(PRESETS)}."
        raise UserError(f"There is no preset '{preset_name}'.{suggest(preset_name, PRESETS)} {known}")
    preset = PRESETS[preset_name]
    kind = KINDS[preset.settings["kind"]]
    settings = preset.settings | dict(choices)
    if issubclass(kind, ModelArm) and "model" not in settings:
        raise UserError(f"The preset '{preset_name}' needs the model's name. Add {option('model', 'NAME')}.")
    if unfit := [key for key in choices if key not in kind.model_fields] or (
        ["rules"] if rules and not preset.rules else []
    ):
        raise UserError(f"The preset '{preset_name}' does not take {option(unfit[0])}.")
    if "command" in preset.settings and "command" not in choices:
        if "model" in choices and preset.rules:
            raise UserError(f"The preset '{preset_name}' does not take {option('model')}.")
        settings["command"] = _command(preset, rules, choices.get("model"))
    comment = textwrap.fill(preset.about, _WIDTH, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False)
    lines = "".join(f"{tomlkit.key(key).as_string()} = {_written(value)}\n" for key, value in settings.items())
    text = f"{comment}\n[arms.{tomlkit.key(name).as_string()}]\n{lines}"
    if "prices" in settings or preset.reports_cost or kind is GitHubArm:
        return ArmSection(text, lacks_prices=False)
    if preset.rules or _is_served_here(settings):
        return ArmSection(text + _FREE, lacks_prices=False)
    return ArmSection(text + _PRICES, lacks_prices=True)


def _is_served_here(settings: Mapping[str, Any]) -> bool:
    """With a key, the address may be a proxy's for a paid service."""
    with suppress(ValueError):
        host = urlsplit(str(settings.get("base_url"))).hostname
        return host in ("127.0.0.1", "localhost", "::1") and "api_key_env" not in settings
    return False


def _command(preset: Preset, rules: Sequence[str], model: str | None) -> list[str]:
    """Options go before the last word of a command that ends with its input."""
    options = ["--model", model] if model else []
    if preset.rules:
        for rule in rules or preset.rules.default or ():
            # A linter runs in a checkout, where a relative path would not be found.
            is_file = preset.rules.may_be_files and Path(rule).exists()
            options.append(f"{preset.rules.option}={Path(rule).resolve() if is_file else rule}")
    command = preset.settings["command"]
    at = -1 if command[-1] in ("{files}", "-") else len(command)
    return [*command[:at], *options, *command[at:]]


def _written(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{tomlkit.key(key).as_string()} = {_written(item)}' for key, item in value.items())} }}"
    if not isinstance(value, list):
        return str(tomlkit.item(value).as_string())
    items = list(map(_written, value))
    if len(line := ", ".join(items)) <= _WIDTH:
        return f"[{line}]"
    return "".join(["[\n", *(f"    {item},\n" for item in items), "]"])
