"""Checks a C2PA manifest's hashes of the file, where the library does not."""

import base64
import hashlib
from pathlib import Path
from typing import Any

_ALGORITHMS = ("sha256", "sha384", "sha512")
_MALFORMED = (AttributeError, KeyError, TypeError, ValueError)


def file_matches(assertions: dict[str, Any], path: Path) -> bool:
    """Whether the hash of the whole file holds."""
    try:
        return _holds(assertions["c2pa.hash.data"], memoryview(path.read_bytes()))
    except _MALFORMED:
        return False


def parts_match(assertions: dict[str, Any], path: Path) -> list[bool | None]:
    """For a file that is signed in parts, the picture first: whether each part's hash holds, or None if it is gone.

    See `c2pa.hash.multi-asset` in the C2PA specification 2.2. The list is empty for any other file.
    """
    data, end, matches = memoryview(path.read_bytes()), 0, list[bool | None]()
    try:
        for part in assertions["c2pa.hash.multi-asset"]["parts"]:
            start, length = part["location"]["byteOffset"], part["location"]["length"]
            if start != end or length <= 0:
                return []
            end, binding = start + length, assertions[part["hashAssertion"]["url"].rpartition("/")[2]]
            matches.append(_holds(binding, data[start:end]) if start < len(data) else None)
    except _MALFORMED:
        return []
    return matches


def _holds(binding: dict[str, Any], data: memoryview) -> bool:
    algorithm = binding.get("alg") or _ALGORITHMS[0]
    if algorithm not in _ALGORITHMS:
        return False
    digest, at = hashlib.new(algorithm), 0
    for gap in sorted(binding.get("exclusions") or [], key=lambda gap: gap["start"]):
        digest.update(data[at : gap["start"]])
        at = gap["start"] + gap["length"]
    digest.update(data[at:])
    signed = binding["hash"]  # the library gives bytes as Base64 or as a list, by the assertion's type
    return digest.digest() == (base64.b64decode(signed) if isinstance(signed, str) else bytes(signed))
