"""A page's annotations and form fields."""

from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from tamperlens.toolkit.pdf.bulk import address, function, text_from

_NEVER_SHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_FIELD = raw.FPDF_ANNOT_WIDGET
_FAR_AWAY = 10_000  # pixels


class Annotation(NamedTuple):
    """An annotation that may show.

    Attributes:
        rectangle: Left, bottom, right and top, in the page's own coordinates.
        text: A comment's text, or a field's value.
        field_name: Empty unless it is a form field.
        has_appearance: The file says how to draw it. Otherwise each viewer draws it in its own way, or not at all.
    """

    subtype: int
    rectangle: tuple[float, float, float, float]
    text: str
    has_appearance: bool
    field_name: str = ""
    is_signature: bool = False


def annotations_of(page: pdfium.PdfPage) -> Iterator[Annotation]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        handle, area = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        subtype = raw.FPDFAnnot_GetSubtype(handle)
        found = None
        if handle and _may_show(handle):
            raw.FPDFAnnot_GetRect(handle, area)
            (left, right), (bottom, top) = sorted((area.left, area.right)), sorted((area.bottom, area.top))
            text = text_from("FPDFAnnot_GetStringValue", address(handle), b"V" if subtype == _FIELD else b"Contents")
            found = Annotation(subtype, (left, bottom, right, top), text, bool(raw.FPDFAnnot_HasKey(handle, b"AP")))
            found = _as_field(found, page, address(handle)) if subtype == _FIELD and page.formenv else found
        raw.FPDFPage_CloseAnnot(handle)
        if found:
            yield found


def flatten(page: pdfium.PdfPage, index: int) -> None:
    """Adds the annotations that a rendering shows to the page's objects, as one last form. The file is not changed."""
    # Drawing makes PDFium give an appearance to the annotations that lack one, and off the bitmap it costs nothing.
    bitmap = pdfium.PdfBitmap.new_native(1, 1, raw.FPDFBitmap_Gray)
    raw.FPDF_RenderPageBitmap(bitmap, page, _FAR_AWAY, _FAR_AWAY, 1, 1, 0, raw.FPDF_ANNOT)
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        # Flattening has its own idea of what the flags mean.
        handle = raw.FPDFPage_GetAnnot(page, at)
        raw.FPDFAnnot_SetFlags(handle, raw.FPDF_ANNOT_FLAG_NONE if _may_show(handle) else raw.FPDF_ANNOT_FLAG_HIDDEN)
        raw.FPDFPage_CloseAnnot(handle)
    if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS:
        # Only the form is taken from the flattened page, which has lost whatever it inherited.
        with closing(page.pdf[index]) as flat:
            form = raw.FPDFPage_GetObject(flat, raw.FPDFPage_CountObjects(flat) - 1)
            if raw.FPDFPageObj_GetType(form) == raw.FPDF_PAGEOBJ_FORM and raw.FPDFPage_RemoveObject(flat, form):
                raw.FPDFPageObj_SetMatrix(form, raw.FS_MATRIX(1, 0, 0, 1, 0, 0))
                raw.FPDFPage_InsertObject(page, form)


def _may_show(handle: raw.FPDF_ANNOTATION) -> bool:
    subtype = raw.FPDFAnnot_GetSubtype(handle)
    is_bare_link = subtype == raw.FPDF_ANNOT_LINK and not raw.FPDFAnnot_HasKey(handle, b"AP")
    return not (is_bare_link or subtype == raw.FPDF_ANNOT_POPUP or raw.FPDFAnnot_GetFlags(handle) & _NEVER_SHOWN)


def _as_field(found: Annotation, page: pdfium.PdfPage, handle: int) -> Annotation:
    """A field may inherit its name, type and value from its parents, which only the form knows."""
    form = address(page.formenv.raw)
    return found._replace(
        text=text_from("FPDFAnnot_GetFormFieldValue", form, handle) or found.text,
        field_name=text_from("FPDFAnnot_GetFormFieldName", form, handle),
        is_signature=function("FPDFAnnot_GetFormFieldType")(form, handle) == raw.FPDF_FORMFIELD_SIGNATURE,
    )
