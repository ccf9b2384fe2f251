"""What a file says: its type, people, dates, totals and transactions. docs/facts.md lists the names.

An analyzer lists `FACTS` in `requires`, and calls `exhibit.extract(FACTS)` or `page.extract(FACTS)`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from tamperlens.api.extractor import ExhibitExtractor, Extractor
from tamperlens.api.facts import Fact, Facts
from tamperlens.toolkit.origin import origin_of
from tamperlens.toolkit.words import WORDS, Word

if TYPE_CHECKING:
    from tamperlens.api.page import Exhibit, Page, PageSummary
    from tamperlens.toolkit.facts.layout import Reading

__all__ = ["FACTS", "papers_in"]


def papers_in(facts: Facts) -> list[Facts]:
    """The facts of each statement or payslip that was merged into one file. Each gets the container's facts too."""
    papers: list[list[Fact]] = []
    for fact in facts:
        if fact.name == "type":
            papers.append([fact])
        elif fact.page and papers:
            papers[-1].append(fact)
    shared = [it for it in facts if it.name != "type" and not it.page]
    return [Facts((*paper, *shared)) for paper in papers]


def _facts_of(exhibit: Exhibit | None, pages: Sequence[PageSummary]) -> Facts:
    from tamperlens.toolkit.facts.container import container_facts
    from tamperlens.toolkit.facts.reading import read_document
    from tamperlens.toolkit.text.documents import documents_in
    from tamperlens.toolkit.text.rows import rows_of

    seen = next(documents_in([replace(it, extracts={WORDS: it.extract(_DOCUMENT_WORDS)}) for it in pages]))
    rows = rows_of([it.extract(WORDS) for it in seen])
    if not rows and any(it.kind == "photo" for it in seen):
        facts = [Fact("type", "photo")]
    else:
        facts = [_placed(it, seen) for it in read_document(rows)]
    if exhibit:
        facts += [*container_facts(exhibit), Fact("origin", origin_of(exhibit, pages))]
    return Facts(tuple(facts))


def _placed(reading: Reading, pages: Sequence[PageSummary]) -> Fact:
    from tamperlens.toolkit.boxes import around

    if not reading.spans:
        return Fact(reading.name, reading.value, pages[reading.first_page].number if pages else None)
    page = pages[reading.first_page + reading.spans[0].page]
    box, printed = around([it.box for it in reading.spans]), " ".join(it.text for it in reading.spans)
    boxes = {name: span.box for name, span in reading.pieces.items()}
    return Fact(reading.name, reading.value, page.number, page.part, box, printed, boxes)


def _words_unless_a_photo(page: Page) -> list[Word]:
    return [] if page.kind == "photo" and not page.rendered else page.extract(WORDS)


_DOCUMENT_WORDS = Extractor("document-words", "1.0", _words_unless_a_photo, requires=(WORDS,))
FACTS = ExhibitExtractor("facts", "1.1", _facts_of, stored_as=Facts, requires=(_DOCUMENT_WORDS,))
