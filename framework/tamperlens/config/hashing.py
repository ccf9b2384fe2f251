"""Names a set of values by its hash."""

import hashlib
import json
from typing import Any


def digest(*parts: Any) -> str:
    """The SHA-256 of JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
