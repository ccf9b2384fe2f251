"""The `reuse` analyzer: knows a picture that was handed in before."""

from tamperlens import Analyzer, hookimpl
from tamperlens_reuse.analyzer import Reuse


@hookimpl
def tamperlens_analyzers() -> list[Analyzer]:
    return [Reuse()]
