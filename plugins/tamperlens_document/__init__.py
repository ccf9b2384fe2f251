"""Analyzers for pictures of documents: `document`, which gives the verdict, and the advisory `colour-svm`."""

from tamperlens import Analyzer, hookimpl
from tamperlens_document.analyzer import Document
from tamperlens_document.colour_svm import ColourSvm


@hookimpl
def tamperlens_analyzers() -> list[Analyzer]:
    return [Document(), ColourSvm()]
