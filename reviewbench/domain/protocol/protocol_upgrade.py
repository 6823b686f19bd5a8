"""Rewrites a study.toml from an earlier release so that this one reads it."""


def upgraded_protocol(text: str) -> str:
    """The lead's comments and layout stay, and a text that needs no change is returned as it is."""
    if "supported_margin" not in text:
        return text

    import tomlkit

    try:
        document = tomlkit.parse(text)
    except ValueError:
        # Parsing the protocol will name the mistake.
        return text
    rule = document.get("adoption")
    if not isinstance(rule, dict) or "supported_margin" not in rule:
        return text
    # It was a count for each case, and its successor is a share, so no value carries over.
    was = rule.pop("supported_margin")
    upgraded = tomlkit.dumps(document)
    if "adoption" not in tomlkit.parse(upgraded):
        upgraded += "\n[adoption]\n"
    return f"# yield_margin has replaced supported_margin, which was {was!r} here.\n{upgraded}"
