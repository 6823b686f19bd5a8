"""Takes off a path whatever tells who ran the review: the folders above a checkout, and an arm's name."""

import re
from collections.abc import Collection

from reviewbench.blinding.name_masking import CodeWords, Names
from reviewbench.domain.cited_paths import KnownPaths, endings, folders_of, is_rooted

_PATH = re.compile(r"(?<![\w.:/\\~@+%-])(?:file:|[A-Za-z]:)?(?:[\w.~@+%-]*[/\\]){1,40}[\w.@+%-]*\w", re.ASCII)
_FILE_NAME = re.compile(r"\.[A-Za-z]\w*$")


def shown_path(cited: str, known: KnownPaths, names: Names) -> str:
    """For a cited path that names no known file as it stands."""
    *folders, name = cited.split("/")
    strange = [part for part, folder in zip(folders, folders_of(cited), strict=True) if folder not in known.folders]
    if not is_rooted(cited) and not any(map(names.is_in_folder, strange)):
        return "/".join([*folders, names.mask_file_name(name)])
    if path := known.under_a_root(cited):
        return path
    # The bare name would pass for the file of that name at the root.
    return f"…/{name}" if name in known.all else names.mask_file_name(name)


def mask_paths(text: str, names: Names, code: CodeWords, cited: Collection[str]) -> str:
    """`cited` holds the paths of the case's findings, which tells them from routes and other text with slashes."""
    if "/" not in text and "\\" not in text:
        return text

    def replacement(found: re.Match[str]) -> str:
        path = re.sub(r"\\+", "/", found[0]).removeprefix("./")
        is_cited = path in cited
        if not is_cited and not _FILE_NAME.search(path):
            return found[0]
        tells = (is_cited and is_rooted(path)) or any(
            names.is_in_folder(part, everyday_too=is_cited) and f"{folder}/" not in code.text
            for part, folder in zip(path.split("/"), folders_of(path), strict=False)
        )
        if not tells or found[0] in code.text:
            return found[0]
        *longer, name = endings(path)
        return next((ending for ending in longer if ending in code.text), name)

    return _PATH.sub(replacement, text)
