"""Stable digests, for identities and seeded orders."""

from hashlib import blake2b


def digest(*parts: object) -> str:
    """Sixteen hex digits that depend on nothing but `parts`. With a secret among them, they cannot be guessed."""
    return blake2b("\x1f".join(map(str, parts)).encode(errors="replace"), digest_size=8).hexdigest()
