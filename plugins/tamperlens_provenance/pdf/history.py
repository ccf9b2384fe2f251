"""Compares each page, as it was before an update touched it, with the page as it is."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import closing
from difflib import SequenceMatcher
from pathlib import Path

import pypdfium2 as pdfium

from tamperlens import CannotCheck, Exhibit
from tamperlens.toolkit.evidence import Evidence
from tamperlens.toolkit.pdf.documents import Pages
from tamperlens_provenance.pdf.changes import CUE, PageComparison, drawn, revision_evidence
from tamperlens_provenance.pdf.revisions import Revision
from tamperlens_provenance.pdf.updates import Key, Update, updates_of

MAX_COMPARISONS = 2500  # of a page with an earlier state of it
NO_SIZE = (1, 1)
_CHUNK = 4096

Found = tuple[int, Evidence, tuple[int, int]]
"""A page's number, what was seen on it, and the size of the drawing on which its box lies."""


def history_of(exhibit: Exhibit, revisions: Sequence[Revision]) -> Iterator[Found]:
    """Each page is held against the revision that shows most.

    Raises:
        CannotCheck: After yielding what was found, if not all could be compared.
    """
    updates, final_pages = updates_of(exhibit, revisions)
    best: dict[int, list[Found]] = {}
    comparisons, damaged = 0, False
    with closing(Pages(exhibit)) as final:
        for update, signed in _with_signed_pages(updates):
            if (comparisons := comparisons + len(update.touched)) > MAX_COMPARISONS:
                break
            by_page = defaultdict(list)
            try:
                if update.pages and (update.touched or update.reordered):
                    with closing(Pages(exhibit, update.revision.length)) as earlier:
                        for found in _compared(update, signed, earlier, final, final_pages):
                            by_page[found[0]].append(found)
            except pdfium.PdfiumError:
                damaged = True
            for number, seen in by_page.items():
                best[number] = max(best.get(number, seen), seen, key=lambda all: max(one[1].score for one in all))
    yield from (found for seen in best.values() for found in seen)
    if comparisons > MAX_COMPARISONS:
        raise CannotCheck(f"The PDF's updates touch pages more than {MAX_COMPARISONS:,} times. Not all were compared.")
    if damaged:
        raise CannotCheck("An earlier revision of the PDF could not be drawn, and was not compared.")
    if updates and not best and _adds_objects(exhibit.path, updates[0].revision.length):
        yield 1, Evidence(CUE, "The PDF was saved again by an incremental update, with no visible change."), NO_SIZE


def _adds_objects(path: Path, length: int) -> bool:
    """PdfWord ends each PDF with a second, empty table of objects, which is no second save."""
    with path.open("rb") as file:
        file.seek(length)
        return b"obj" in file.read(_CHUNK) or bool(file.read(1))


def _with_signed_pages(updates: list[Update]) -> Iterator[tuple[Update, set[Key]]]:
    """Each update, with the pages that were still as a signature had covered them when it came."""
    signed: set[Key] = set()
    for update in updates:
        signed = set(update.pages) if update.revision.signed else signed
        yield update, signed
        signed = signed - update.touched


def _compared(
    update: Update, signed: set[Key], earlier: Pages, final: Pages, final_pages: list[Key]
) -> Iterator[Found]:
    pairs, added, removed = _matched(update.pages, earlier, final_pages, final)
    for then, now in pairs:
        key = update.pages[then]
        if key in update.touched or (update.reordered and key != final_pages[now]):
            comparison = PageComparison(earlier, then, final, now, update.revision._replace(signed=key in signed))
            yield from ((now + 1, evidence, comparison.size) for evidence in comparison.evidence())
    if update.reordered:
        revision = update.revision._replace(signed=bool(signed))
        for now in added:
            yield (
                now + 1,
                revision_evidence("This page was added or moved", revision, alarming=revision.signed),
                NO_SIZE,
            )
        for now, count in removed.items():
            what = "A page was removed" if count == 1 else f"{count} pages were removed"
            yield min(now + 1, len(final_pages)), revision_evidence(what, revision, alarming=True), NO_SIZE


def _matched(
    old_pages: list[Key], earlier: Pages, new_pages: list[Key], final: Pages
) -> tuple[list[tuple[int, int]], list[int], dict[int, int]]:
    """The indices of each page then and now, those of pages that were added or moved, and how many are lost where."""
    if old_pages == new_pages:
        return [(at, at) for at in range(len(new_pages))], [], {}
    olds, news = _identities(old_pages, earlier, set(new_pages)), _identities(new_pages, final, set(old_pages))
    places, were_there = {identity: at for at, identity in enumerate(news)}, set(olds)
    pairs, added, removed = list[tuple[int, int]](), list[int](), {}
    for step, old, old_end, new, new_end in SequenceMatcher(None, olds, news, autojunk=False).get_opcodes():
        if step == "equal":
            pairs += zip(range(old, old_end), range(new, new_end), strict=True)
            continue
        pairs += [(then, places[olds[then]]) for then in range(old, old_end) if olds[then] in places]
        gone = [then for then in range(old, old_end) if olds[then] not in places]
        replacing = [now for now in range(new, new_end) if news[now] not in were_there][: len(gone)]
        pairs += zip(gone, replacing, strict=False)
        added += sorted(set(range(new, new_end)).difference(replacing))
        if len(gone) > len(replacing):
            removed[new_end] = len(gone) - len(replacing)
    return pairs, added, removed


def _identities(keys: list[Key], pages: Pages, others: set[Key]) -> list[Hashable]:
    """A page is known by its object if the other revision has that too, and otherwise by its looks."""
    return [key if key in others else _look(pages, index) for index, key in enumerate(keys)]


def _look(pages: Pages, index: int) -> bytes:
    with pages.page(index) as page:
        page.set_rotation(0)
        return hashlib.sha256(drawn(page, annotations=False).tobytes()).digest()
