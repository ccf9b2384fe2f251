"""What a file's first bytes say that it is."""

import codecs
import re
from collections.abc import Callable

HEAD_BYTES = 2048
RAW = "This is a camera RAW file, which is not supported. Ask the sender for the camera's JPEG or HEIC."
OFFICE = "This is an office document, which is not supported. Ask the sender for a PDF, or for its pictures."
ASK_AGAIN = "Ask the sender for the file again."

_HEADER_LINE = re.compile(rb"[!-9;-~]+[ \t]*:|[ \t]")
_MAIL_HEADER = re.compile(
    rb"(?im)^(from|received|return-path|delivered-to|mime-version|message-id|x-[\w-]+|arc-seal|dkim-signature"
    rb"|authentication-results):|^content-type:\s*(multipart/|application/(x-)?pkcs7-mime)"
)


def _starts(pattern: bytes) -> Callable[[bytes], bool]:
    expression = re.compile(pattern, re.DOTALL)
    return lambda head: expression.match(head) is not None


def _branded(*brands: bytes) -> Callable[[bytes], bool]:
    """Looks among the major and compatible brands of an ISO media file."""
    return lambda head: head[4:8] == b"ftyp" and any(brand in head[8 : int.from_bytes(head[:4])] for brand in brands)


def starts_with_header(data: bytes) -> bool:
    return _HEADER_LINE.match(data) is not None


def _is_mail(head: bytes) -> bool:
    """An e-mail starts with header lines. Those of the servers on its way may fill the head, and hide the rest."""
    header = re.split(rb"\r?\n\r?\n", head.removeprefix(codecs.BOM_UTF8).lstrip(), maxsplit=1)[0]
    lines = header.splitlines()[header.startswith(b"From ") : -1]  # a mailbox's first line, and one that may be cut
    return all(map(_HEADER_LINE.match, lines)) and _MAIL_HEADER.search(header) is not None


SUPPORTED = {
    "jpeg": _starts(rb"\xff\xd8\xff"),
    "png": _starts(rb"\x89PNG\r\n\x1a\n"),
    "tiff": _starts(rb"(II[*+]\0|MM\0[*+])(?!....CR\x02)"),
    "webp": _starts(rb"RIFF....WEBP"),
    "gif": _starts(rb"GIF8[79]a"),
    "bmp": _starts(rb"BM.{12}[\x0c\x10\x28\x34\x38\x40\x6c\x7c]\0\0\0"),
    "avif": _branded(b"avif", b"avis"),
    "heic": _branded(b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"),
    "jpeg2000": _starts(rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51"),
    "jpegxl": _starts(rb"\xff\x0a|\0\0\0\x0cJXL "),
    "eml": _is_mail,
    "msg": _starts(rb"\xd0\xcf\x11\xe0"),  # or an old office document, which only its directory tells
    "zip": _starts(rb"PK\x03\x04"),
    # Viewers allow 1 KiB before the header, but an archive or a letter that merely holds a PDF is not one.
    "pdf": _starts(rb"(?!.{257}ustar).{0,1024}?%PDF-"),
}
CONTAINERS = frozenset({"eml", "msg", "zip", "pdf"})

_SEND = "Ask the sender for a JPEG, PNG, TIFF, WebP, BMP, GIF, HEIC, AVIF, JPEG XL, PDF or e-mail."
_REFUSED = [
    (rb"\Z", f"The file is empty. {ASK_AGAIN}"),
    (rb"II\*\0....CR|II(RO|RS|U\0)|MMOR|FUJIFILM|....ftypcrx |II....HEAPCCDR|FOVb|\0MRM", RAW),
    (rb"PK\x03\x04.*(\[Content_Types\]|_rels/|docProps/|word/|xl/|ppt/|vnd\.oasis)|\{\\rtf", OFFICE),
    (rb"PK(\x03\x04|\x05\x06)|Rar!|7z\xbc\xaf|\x1f\x8b|.{257}ustar", f"This is an archive, not an image. {_SEND}"),
    (rb"....ftyp|RIFF|\x1a\x45\xdf\xa3", f"This is a video or sound file, not an image. {_SEND}"),
    (rb"8BPS", f"This is a Photoshop document, which is not supported. {_SEND}"),
    (rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|svg|\?xml)", f"This is a web page, SVG or XML, not an image. {_SEND}"),
]


def format_of(head: bytes) -> str | None:
    """The built-in format of a file that starts so."""
    return next((name for name, test in SUPPORTED.items() if test(head[:HEAD_BYTES])), None)


def refusal(head: bytes) -> str:
    """Why a file of no supported format is refused."""
    for pattern, cause in _REFUSED:
        if re.match(pattern, head, re.DOTALL):
            return cause
    return f"This is not an image or a PDF in any supported format. {_SEND}"
