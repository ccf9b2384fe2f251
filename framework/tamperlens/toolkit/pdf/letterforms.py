"""Which character a glyph on a picture looks like, by its correlation with the PDF's standard fonts."""

from contextlib import closing
from functools import cache
from string import ascii_letters, digits

import cv2
import numpy as np
import pypdfium2 as pdfium

from tamperlens.toolkit.pdf.drawing import drawing_of, shown_matrix, transformed
from tamperlens.toolkit.pdf.glyphs import glyphs_of

LETTERS = digits + ascii_letters + "!#$%&*+/<=>?@[]{|}"
DIGITS = len(digits)  # they come first
FONTS = ("Helvetica", "Helvetica-Bold", "Helvetica-Oblique", "Times-Roman", "Times-Bold", "Times-Italic", "Courier")
COLUMNS, ROWS = 10, 14
MIN_ASPECT = 0.45  # a narrower glyph is seen with the paper beside it, or a bar would have no shape at all
MARGIN = 0.06  # of the glyph's height
BATCH = 1000  # OpenCV samples under 32,768 rows at once
_PITCH, _SIZE = 32, 24  # of the specimen sheet, in points


def likeness(gray: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """N×`LETTERS`: how like each letter the glyph in each box is, up to 1. Boxes are left, top, right and bottom."""
    shapes = np.concatenate([_shapes(gray, boxes[at : at + BATCH]) for at in range(0, len(boxes), BATCH)])
    return (shapes @ _specimens().T).reshape(len(boxes), len(FONTS), len(LETTERS)).max(axis=1)


def _shapes(gray: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Each glyph as a unit vector, with its ink positive whether it is darker or lighter than its paper."""
    left, top, right, bottom = boxes.astype(np.float32).T[:, :, None, None]
    margin = 2 * MARGIN * (bottom - top)
    width, height = np.maximum(right - left, MIN_ASPECT * (bottom - top)) + margin, bottom - top + margin
    across, down = (np.linspace(-0.5, 0.5, 2 * count, dtype=np.float32) for count in (COLUMNS, ROWS))
    maps = np.broadcast_arrays((left + right - 1) / 2 + width * across, (top + bottom - 1) / 2 + height * down[:, None])
    x, y = (np.ascontiguousarray(each).reshape(-1, 2 * COLUMNS) for each in maps)
    fine = cv2.remap(gray, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    shapes = cv2.resize(fine, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA).astype(np.float32)
    shapes = shapes.reshape(len(boxes), -1)
    shapes -= shapes.mean(axis=1, keepdims=True)
    paper = shapes[:, :COLUMNS].sum(axis=1) + shapes[:, -COLUMNS:].sum(axis=1)
    return shapes * (np.where(paper > 0, -1, 1) / np.linalg.norm(shapes, axis=1).clip(1)).astype(np.float32)[:, None]


@cache
def _specimens() -> np.ndarray:
    """The shapes of all the letters, font by font, as PDFium draws them."""
    fonts = "".join(f"/{name}<</Type/Font/Subtype/Type1/BaseFont/{name}>>" for name in FONTS)
    content = "".join(
        f"BT/{name} {_SIZE} Tf {_PITCH * column + 4} {_PITCH * (len(FONTS) - row - 0.7):.1f} Td({letter})Tj ET\n"
        for row, name in enumerate(FONTS)
        for column, letter in enumerate(LETTERS)
    )
    sheet = (
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj 2 0 obj<</Type/Pages/Count 1/Kids[3 0 R]>>endobj "
        f"3 0 obj<</Type/Page/MediaBox[0 0 {_PITCH * len(LETTERS)} {_PITCH * len(FONTS)}]/Contents 4 0 R"
        f"/Resources<</Font<<{fonts}>>>>>>endobj 4 0 obj<</Length {len(content)}>>stream\n{content}\nendstream endobj "
        "trailer<</Root 1 0 R>>"
    )
    with closing(pdfium.PdfDocument(sheet.encode())) as document:
        page = document[0]
        boxes = transformed(glyphs_of(page, drawing_of(page))["ink"], shown_matrix(page))
        return _shapes(page.render(grayscale=True).to_numpy(), boxes)
