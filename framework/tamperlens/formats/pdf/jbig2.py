"""Tells JBIG2 that stores one shape for many like glyphs from JBIG2 that keeps every pixel (ITU-T T.88, 7.2)."""

_TEXT_REGIONS = (4, 6, 7)  # the types of segment that place symbols
_LONG_COUNT = 7  # the count of segments referred to does not fit its three bits


def places_symbols(stream: bytes) -> bool:
    """Whether a PDF's JBIG2 stream has a text region."""
    at = 0
    while at + 11 <= len(stream):
        number, flags, referred = int.from_bytes(stream[at : at + 4]), stream[at + 4], stream[at + 5] >> 5
        if flags & 0x3F in _TEXT_REGIONS:
            return True
        if referred == _LONG_COUNT:
            referred = int.from_bytes(stream[at + 5 : at + 9]) & 0x1FFFFFFF
            at += 9 + (referred + 8) // 8
        else:
            at += 6
        at += referred * (1 if number <= 256 else 2 if number <= 65536 else 4)
        at += 4 if flags & 0x40 else 1  # the page that it belongs to
        at += 4 + int.from_bytes(stream[at : at + 4])
    return False
