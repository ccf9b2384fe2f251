"""Adds to a PDF's first page, as editors and office tools do."""

import io
from collections.abc import Callable

import pikepdf
from pypdf import PdfReader, PdfWriter
from reportlab.pdfgen.canvas import Canvas


def saved(document: object) -> bytes:
    buffer = io.BytesIO()
    (getattr(document, "save", None) or document.write)(buffer)
    return buffer.getvalue()


def appended(data: bytes, content: str, before: str = "q") -> bytes:
    """With pikepdf: a content stream after the page's own, in which `/Added` is Helvetica."""
    with pikepdf.open(io.BytesIO(data)) as pdf:
        page, names = pdf.pages[0], pikepdf.Name
        font = pikepdf.Dictionary(
            Type=names.Font, Subtype=names.Type1, BaseFont=names.Helvetica, Encoding=names.WinAnsiEncoding
        )
        page.add_resource(pdf.make_indirect(font), names.Font, names.Added)
        page.contents_add(f"{before}\n".encode(), prepend=True)
        page.contents_add(f"\nQ q {content} Q".encode())
        return saved(pdf)


def text(words: str, x: float, y: float, size: float, colour: str = "0 g") -> str:
    return f"BT {colour} /Added {size} Tf {x:.3f} {y:.3f} Td <{words.encode('cp1252', 'replace').hex()}> Tj ET "


def merged(data: bytes, draw: Callable[[Canvas], None]) -> bytes:
    """With ReportLab and pypdf: a drawing merged into the page's own content stream."""
    writer = PdfWriter(clone_from=io.BytesIO(data))
    canvas = Canvas(overlay := io.BytesIO(), tuple(map(float, writer.pages[0].mediabox.upper_right)))
    draw(canvas)
    canvas.save()
    writer.pages[0].merge_page(PdfReader(overlay).pages[0])
    return saved(writer)


def annotated(data: bytes, *annotations: object, incremental: bool = False) -> bytes:
    """With pypdf, whose annotations leave their appearance to the viewer."""
    writer = PdfWriter(io.BytesIO(data), incremental=incremental)
    for annotation in annotations:
        writer.add_annotation(0, annotation)
    return saved(writer)


def with_appearance(data: bytes, subtype: str, rectangle: tuple[float, ...], content: str) -> bytes:
    """With pikepdf: an annotation that brings its appearance, drawn in the page's coordinates."""
    with pikepdf.open(io.BytesIO(data)) as pdf:
        names, page = pikepdf.Name, pdf.pages[0].obj
        font = {"/Subtype": names.Type1, "/BaseFont": names.Helvetica, "/Encoding": names.WinAnsiEncoding}
        resources = {
            "/Font": {"/Added": {"/Type": names.Font, **font}},
            "/ExtGState": {"/Tint": {"/BM": names.Multiply}},
        }
        look = pdf.make_stream(content.encode(), Subtype=names.Form, BBox=rectangle, Resources=resources)
        annotation = pikepdf.Dictionary(Subtype=names(f"/{subtype}"), Rect=rectangle, F=4, AP={"/N": look})
        page.Annots = [*page.get("/Annots", []), pdf.make_indirect(annotation)]
        return saved(pdf)
