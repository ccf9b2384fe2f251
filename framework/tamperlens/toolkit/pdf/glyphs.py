"""The characters that a page draws, as one array of records in the page's own coordinates."""

from contextlib import closing

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from tamperlens.toolkit.pdf.bulk import address, function, mark_text, marks_of, returned, written
from tamperlens.toolkit.pdf.drawing import MAX_OBJECTS, Drawing, TooMuchDrawn

GLYPH = np.dtype(
    [
        ("letter", "U1"),
        ("order", np.int64),  # the row of its object in the `Drawing`
        ("after_space", bool),
        ("ink", float, 4),  # left, bottom, right and top
        ("advance", float, 4),  # likewise, as far as the pen moves
        ("origin", float, 2),
    ]
)
UNKNOWN = "\N{REPLACEMENT CHARACTER}"
MAX_LIGATURE = 3  # letters
MIN_INK = 0.02  # points
_LINE_END_HYPHEN = 2  # PDFium's code for it


def drop_actual_text(drawing: Drawing) -> None:
    """Makes PDFium read the glyphs, and not the text that the file offers in their place.

    That text is kept for a ligature, or a cluster of another script, whose one glyph often has no meaning of its own.
    """
    for mark, handle in marks_of(drawing.handles[drawing.kinds == raw.FPDF_PAGEOBJ_TEXT].tolist()).items():
        if function("FPDFPageObjMark_GetParamValueType")(mark, b"ActualText"):
            text = mark_text("FPDFPageObjMark_GetParamStringValue", mark, b"ActualText")
            if not text or (text.isascii() and not (text.isalpha() and len(text) <= MAX_LIGATURE)):
                function("FPDFPageObjMark_RemoveParam")(handle, mark, b"ActualText")


def glyphs_of(page: pdfium.PdfPage, drawing: Drawing) -> np.ndarray:
    """The characters of the active objects, without spaces, in the order in which PDFium reads them."""
    with closing(page.get_textpage()) as text_page:
        text, count = address(text_page.raw), text_page.count_chars()
        if count > MAX_OBJECTS:
            raise TooMuchDrawn
        letters = _letters(returned("FPDFText_GetUnicode", text, range(count)))
        spaces = np.strings.isspace(letters)
        indices = np.flatnonzero(~spaces)
        at = indices.tolist()
        glyphs = np.zeros(len(at), GLYPH)
        glyphs["letter"], glyphs["after_space"] = letters[indices], spaces[indices - 1]
        glyphs["ink"] = written("FPDFText_GetCharBox", text, at, dtype=float, values=4)[:, [0, 2, 1, 3]]
        loose = written("FPDFText_GetLooseCharBox", text, at, dtype=np.float32, values=4, as_struct=True)
        glyphs["advance"] = loose[:, [0, 3, 2, 1]]
        glyphs["origin"] = written("FPDFText_GetCharOrigin", text, at, dtype=float, values=2)
        orders = {handle: order for order, handle in enumerate(drawing.handles.tolist())}
        glyphs["order"] = [orders.get(owner, -1) for owner in returned("FPDFText_GetTextObject", text, at).tolist()]
    # A glyph that draws nothing, among others that do, is a space whatever its code says.
    inked = (glyphs["ink"][:, 2:] - glyphs["ink"][:, :2] > MIN_INK).all(axis=1)
    blank = ~inked & np.isin(glyphs["order"], glyphs["order"][inked])
    glyphs["after_space"][1:] |= blank[:-1]
    return glyphs[(glyphs["order"] >= 0) & ~blank]


def _letters(codes: np.ndarray) -> np.ndarray:
    codes = np.where(codes == _LINE_END_HYPHEN, ord("-"), codes)
    control = (codes < ord(" ")) & ~np.isin(codes, list(b"\t\n\r"))
    invalid = control | ((codes >= 0xD800) & (codes <= 0xDFFF)) | (codes > 0x10FFFF)  # surrogates, and past Unicode
    return np.where(invalid, ord(UNKNOWN), codes).astype(np.uint32).view("U1")
