"""Which tool a command runs, behind launchers such as `uvx` and `python -m`."""

import re
from pathlib import PureWindowsPath

_LAUNCHER = re.compile(
    r"(?:uvx|p?npx|bunx|env|(?:uv|uv tool|pipx|poetry|pdm|go|docker|podman) run|(?:p?npm|yarn|bundle) (?:exec|dlx)"
    r"|(?:\{\w+\}|py(?:thon|py)?[\d.]*)(?: -[A-Za-z])* -m) "
)
_TAKES_A_VALUE = re.compile(
    r"-[Cepuvw]|--(?:from|with[\w-]*|python|package|spec|project|directory|extra|group|index(?:-url)?|env(?:-file)?"
    r"|volume|mount|workdir|user|name|network|platform|entrypoint)"
)
_STANDS_ALONE = re.compile(
    r"[\w-]+=(?!=).*|-[diqty]+|--(?:rm|init|yes|quiet|isolated|frozen|locked|offline|no-[\w-]+)?"
)
# These run the lead's own script or file, whose name is no product's.
_GENERAL = re.compile(
    r"\{.*|python[\d.]*|py|node|tsx|ts-node|deno|bun|uv|pipx|(ba|z)?sh|pwsh|java|ruby|go|docker|make|cat"
)
_SCRIPT = re.compile(r".*\.(?:py|[cm]?[jt]s|go|rb|sh)")
_VERSION = re.compile(r"(?<=\w)[@:=<>~\[].*")


def tool_of(command: list[str]) -> str:
    """Empty if the command names none."""
    words, is_launched = command, False
    while words:
        name = PureWindowsPath(words[0]).name.removesuffix(".exe")
        if is_launched and _STANDS_ALONE.fullmatch(words[0]):
            words = words[1:]
        elif is_launched and words[0].startswith("-"):
            # After an unknown option, the next word may be its value, such as `never`, which must not be masked.
            words = words[2:] if _TAKES_A_VALUE.fullmatch(words[0]) else []
        elif launcher := _LAUNCHER.match(" ".join([name, *words[1:], ""])):
            words, is_launched = words[launcher[0].count(" ") :], True
        else:
            name = _VERSION.sub("", name)
            if name == "cli":
                name = PureWindowsPath(words[0]).parent.name.removeprefix("@")
            return "" if _GENERAL.fullmatch(name) or (is_launched and _SCRIPT.fullmatch(name)) else name
    return ""
