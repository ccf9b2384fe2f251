"""The step that reads each file's facts, whether or not an analyzer asks for them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tamperlens.api.result import Result
from tamperlens.api.roles import ExhibitAnalyzer
from tamperlens.toolkit.facts import FACTS

if TYPE_CHECKING:
    from tamperlens.api.page import Exhibit, PageSummary

FACTS_STEP = "facts"


class FactsStep(ExhibitAnalyzer):
    """Reads what a file says, for `tamperlens facts`, the rules and the case analyzers. It judges nothing."""

    name, version, advisory, clears_pages, requires = FACTS_STEP, "1.0", True, False, (FACTS,)

    def analyze_exhibit(self, exhibit: Exhibit, pages: Sequence[PageSummary]) -> Result:
        exhibit.extract(FACTS)
        return Result()
