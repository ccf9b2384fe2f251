"""The names under which plugins know the reader in `toolkit.pdf`."""

from tamperlens.toolkit.pdf import PDF_OBJECTS, Area, Font, PdfObjects, Run, Shape, Sheet
from tamperlens.toolkit.pdf import PdfWord as Word

__all__ = ["PDF_OBJECTS", "Area", "Font", "PdfObjects", "Run", "Shape", "Sheet", "Word"]
