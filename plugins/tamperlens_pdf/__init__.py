"""The `pdf` analyzer: what the objects of a born-digital PDF show."""

from tamperlens import Analyzer, hookimpl
from tamperlens_pdf.analyzer import Pdf


@hookimpl
def tamperlens_analyzers() -> list[Analyzer]:
    return [Pdf()]
