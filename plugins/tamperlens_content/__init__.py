"""The `content` analyzer: whether what a document says agrees with itself."""

from tamperlens import Analyzer, hookimpl
from tamperlens_content.analyzer import Content


@hookimpl
def tamperlens_analyzers() -> list[Analyzer]:
    return [Content()]
