"""Takes a winmail.dat apart, in which Outlook wraps the attachments of a mail in rich text ([MS-OXTNEF])."""

import struct
from collections.abc import Iterator

from tamperlens.formats.mail.parts import ASK_FOR_FILE, Part

SIGNATURE = b"\x78\x9f\x3e\x22"
_ATTRIBUTE = struct.Struct("<xHxxI")  # its level, id, type and length
_FIRST_ATTRIBUTE, _CHECKSUM_BYTES = 6, 2
_NEXT_ATTACHMENT, _TITLE, _DATA, _PROPERTIES = 0x9002, 0x8010, 0x800F, 0x9005
_RENDERED_IN_BODY = struct.pack("<II", 0x37140003, 4)  # the tag of an attachment's flags, and that flag


def parts(data: bytes) -> Iterator[Part]:
    attachments: list[dict[int, bytes]] = []
    at = _FIRST_ATTRIBUTE
    while at + _ATTRIBUTE.size <= len(data):
        attribute, length = _ATTRIBUTE.unpack_from(data, at)
        start = at + _ATTRIBUTE.size
        at = start + length + _CHECKSUM_BYTES
        if attribute == _NEXT_ATTACHMENT:
            attachments.append({})
        elif attachments and attribute in (_TITLE, _DATA, _PROPERTIES):
            attachments[-1][attribute] = data[start : start + length]
    for attachment in attachments:
        name = attachment.get(_TITLE, b"").decode("cp1252", "replace").strip("\0")
        if _DATA in attachment:
            yield Part(name, attachment[_DATA], in_text=_RENDERED_IN_BODY in attachment.get(_PROPERTIES, b""))
        else:
            yield Part(name, error=f"An object embedded in a winmail.dat is not supported. {ASK_FOR_FILE}")
    if at > len(data):
        raise EOFError
