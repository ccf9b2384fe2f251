"""Which pages each incremental update touches, worked out from its changed objects and without drawing anything."""

from __future__ import annotations

import copy
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import NamedTuple

import pikepdf

from tamperlens import CannotCheck, Exhibit
from tamperlens.toolkit.pdf.documents import Prefix, open_structure
from tamperlens_provenance.pdf.revisions import Revision

MAX_REVISIONS = 2000
MAX_OBJECTS = 1_000_000  # over all the revisions
_REFERENCE = re.compile(rb"(\d+) (\d+) R\b")
# Entries that are never drawn, or that lead from a page or a field to the rest of the document.
_UNDRAWN = {"/P", "/Dest", "/A", "/AA", "/B", "/StructParents", "/PieceInfo", "/Metadata", "/Thumb", "/Kids", "/Count"}

Key = tuple[int, int]
"""An object's number and generation."""
_LAYERS: Key = (0, 0)  # stands for the catalogue's choice of which optional layers show


class Update(NamedTuple):
    """What happened to the file next, after it was `revision`.

    Attributes:
        pages: The pages that it had, in order.
        touched: Those of them that use an object which the update changed.
        reordered: The update added, removed, moved or replaced pages.
    """

    revision: Revision
    pages: list[Key]
    touched: set[Key]
    reordered: bool


def updates_of(exhibit: Exhibit, revisions: Sequence[Revision]) -> tuple[list[Update], list[Key]]:
    """Each update, and the pages of the final file. The work on an update is in step with its changed objects."""
    if len(revisions) > MAX_REVISIONS:
        raise CannotCheck(f"The PDF has more than {MAX_REVISIONS:,} revisions, which were not compared.")
    updates, users, objects = [], defaultdict[Key, set[Key]](set), 0
    states = _states(exhibit, revisions)
    before = next(states)
    before.link(before.pages, users, set())
    for after in states:
        assert before.revision
        changed = before.changes_until(after, users.keys() | before.pages)
        touched = _users_of(changed, users, set(before.pages))
        updates.append(Update(before.revision, before.pages, touched, before.pages != after.pages))
        after.link([*changed, *set(after.pages).difference(before.pages)], users, set(users))
        before.close()
        before = after
        if (objects := objects + len(after.places)) > MAX_OBJECTS:
            raise CannotCheck("The PDF has too many revisions for its size, and they were not compared.")
    before.close()
    return updates, before.pages


def _states(exhibit: Exhibit, revisions: Sequence[Revision]) -> Iterator[_State]:
    for revision in revisions:
        try:
            yield _State(exhibit, revision)
        except (pikepdf.PikepdfError, RuntimeError) as error:
            # The end of an attached PDF is no revision, and some writers leave a first one without its pages.
            if revision.signed:
                raise CannotCheck("The revision that was signed is damaged, and was not compared.") from error
    try:
        yield _State(exhibit, None)
    except (pikepdf.PikepdfError, RuntimeError) as error:
        raise CannotCheck("The PDF is damaged, so its revisions could not be compared.") from error


def _users_of(changed: set[Key], users: dict[Key, set[Key]], pages: set[Key]) -> set[Key]:
    """The pages from which any of the changed objects is reached."""
    reached, waiting = set(changed), list(changed)
    for key in waiting:
        if key not in pages:
            found = users.get(key, set()) - reached
            reached |= found
            waiting += found
    return reached & pages


class _State:
    """The file at one revision, or as it is."""

    def __init__(self, exhibit: Exhibit, revision: Revision | None) -> None:
        self.revision = revision
        with ExitStack() as stack:
            prefix = stack.enter_context(Prefix(exhibit.path, revision.length)) if revision else None
            self.pdf = stack.enter_context(open_structure(exhibit, prefix))
            self.pages = [page.obj.objgen for page in self.pdf.pages]
            table = self.pdf.get_xref_table()
            offsets = {key[0]: entry.offset for key, entry in table.items() if entry.type == 1}
            # Where each object is stored: at an offset, or at an index in the object stream at an offset.
            self.places = {
                key: (entry.offset, None)
                if entry.type == 1
                else (offsets.get(entry.obj_stream_number or 0), entry.obj_stream_index)
                for key, entry in table.items()
                if entry.type
            }
            self.close = stack.pop_all().close

    def changes_until(self, after: _State, used: set[Key]) -> set[Key]:
        """The objects in use that differ. Writers often store an object again unchanged."""
        moved = {key for key, _ in self.places.items() ^ after.places.items()} & used | {_LAYERS}
        return {key for key in moved if self._text(key) != after._text(key) or self._data(key) != after._data(key)}

    def link(self, starts: Iterable[Key], users: dict[Key, set[Key]], known: set[Key]) -> None:
        """Records in `users` what these objects refer to, and so on through those that are not yet known."""
        waiting = list(starts)
        known.update(waiting)
        pages = set(self.pages)
        for key in waiting:
            references = {(int(number), int(generation)) for number, generation in _REFERENCE.findall(self._text(key))}
            for reference in references | ({_LAYERS} if key in pages else set()):
                users[reference].add(key)
                if reference not in known:
                    known.add(reference)
                    waiting.append(reference)

    def _text(self, key: Key) -> bytes:
        """The object as it is written, without what does not bear on how a page looks."""
        item = self.pdf.Root.get("/OCProperties") if key == _LAYERS else self.pdf.get_object(key)
        if isinstance(item, pikepdf.Stream):
            item = item.stream_dict
        elif isinstance(item, pikepdf.Dictionary):
            if item.get("/Type") in (pikepdf.Name.Sig, pikepdf.Name.Catalog):
                return b""
            item = copy.copy(item)  # which keeps a reference to a number or a string as a reference
            for name in _UNDRAWN.intersection(item.keys()):
                del item[name]
        return item.unparse(resolved=True) if isinstance(item, pikepdf.Object) else repr(item).encode()

    def _data(self, key: Key) -> bytes:
        item = None if key == _LAYERS else self.pdf.get_object(key)
        with suppress(pikepdf.PikepdfError):
            if isinstance(item, pikepdf.Stream):
                return item.read_raw_bytes()
        return b""
