"""The `consistency` analyzer: whether the files of a case tell one story."""

from tamperlens import Analyzer, hookimpl
from tamperlens_consistency.analyzer import Consistency


@hookimpl
def tamperlens_analyzers() -> list[Analyzer]:
    return [Consistency()]
