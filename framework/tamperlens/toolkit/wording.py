"""Helps to word findings."""

MAX_QUOTED = 80


def quoted(text: object) -> str:
    """Text from a file in quotation marks, made short and printable."""
    words = " ".join("".join(letter if letter.isprintable() else " " for letter in str(text)[:1000]).split())
    return f"“{words[:MAX_QUOTED]}{'…' * (len(words) > MAX_QUOTED)}”"
