"""Ties the file storage to one database, so that no other database can add files to it or remove any.

The storage holds a mark: an empty folder or object whose name gives the database's id, its location, and the audit
entry that it had reached when it last stored a file. A new database has another id, a copy has another location, and
an older state of the same database lacks that entry.

Files that are already there when a database becomes the owner, and that it does not name, are *inherited*. They may be
another database's originals, so they are never taken for orphans.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, select

from tamperlens.api.errors import WrongCall
from tamperlens.filestore.files import Files, StorageFault
from tamperlens.store import audit
from tamperlens.store.db.database import Store, serialise
from tamperlens.store.files import references
from tamperlens.store.schema.storage import inherited_files, installation

_PREFIX = "installation-"
_MARK = re.compile(rf"{_PREFIX}(\w+)-(\w+)-(\d+)-(\w+)")
# Until revision 0005 a mark held only the id, and each database that used the storage added its own.
_OLD_MARK = re.compile(rf"{_PREFIX}([0-9a-f]{{32}})")
_HASH_DIGITS = 12
_TAKE_OVER = "`tamperlens storage take-over`"


class NotOwner(StorageFault):
    """The file storage is not this database's, or is not mounted."""


class Mark(NamedTuple):
    database: str
    location: str
    entry: int
    entry_hash: str

    def __str__(self) -> str:
        return _PREFIX + "-".join(map(str, self))

    def is_of(self, other: Mark) -> bool:
        """Whether both are marks of one database in one location."""
        return (self.database, self.location) == (other.database, other.location)


class _Marks(NamedTuple):
    """What the storage holds: marks, and the database ids in old marks. `own` is the mark that we would make now."""

    found: list[Mark]
    old: set[str]
    own: Mark

    @property
    def other_users(self) -> set[str]:
        return self.old - {self.own.database}


class _Contents(NamedTuple):
    """The number of stored files that the database names, and the collection and hash of each other one."""

    named: int
    unnamed: list[tuple[Files, str]]


def check(store: Store, *, claim: bool = True) -> None:
    """Raises `NotOwner` unless this database may store files. Storage with no owner is claimed, if that is safe.

    Never call it inside a write transaction.
    """
    marks = _read(store)
    if not marks.found:
        contents = _contents(store)
        marks = _read(store)  # Another process may have claimed it meanwhile, and stored some of those files.
        if not marks.found:
            _check_claim(store, marks, contents)
            if not claim:
                return
            _claim(store, marks, contents)
            marks = _read(store)
    _check_marks(store, marks)


def check_sole_user(store: Store) -> None:
    """As `check`, before an erasure. It also refuses storage in which another database may have the same files."""
    check(store)
    if _read(store).other_users:
        raise NotOwner(
            f"Another database has also used the file storage {store.storage.root}, so nothing is erased from it. "
            f"If this is the database to keep, run {_TAKE_OVER}."
        )


def advance(store: Store) -> None:
    """Moves the mark on to the database's present state. Call it once new files are named and committed."""
    marks = _read(store)
    earlier = [mark for mark in marks.found if mark.is_of(marks.own) and mark.entry < marks.own.entry]
    if earlier:
        store.storage.add_mark(str(marks.own))
        _remove(store, earlier)


def take_over(store: Store, actor: str) -> None:
    """Makes this database the owner, whichever was before. No file is changed."""
    contents = _contents(store)
    if contents.unnamed and not contents.named:
        raise WrongCall(
            f"This database ({store.description}) names none of the files in {store.storage.root}, so it cannot be "
            "theirs. Set TAMPERLENS_DATABASE_URL to the database that is, or TAMPERLENS_FILES_URL to an empty folder."
        )
    _replace_owner(store, actor)


def prepare_restore(store: Store, actor: str, *, take_over: bool) -> None:
    """Makes an empty database the owner. Storage that another database may still use needs `take_over`."""
    try:
        check(store)
        return
    except NotOwner:
        marks = _read(store)
    # If the owner was where this empty database is now, it has been lost, and this is its recovery.
    if not take_over and {mark.location for mark in marks.found} != {store.location}:
        raise NotOwner(
            f"The file storage {store.storage.root} belongs to another database, so nothing was restored. Name a new "
            "data folder or TAMPERLENS_FILES_URL. If the restored database is to replace the other, add --take-over."
        )
    _replace_owner(store, actor)


def _read(store: Store) -> _Marks:
    # The storage is read first, so that the database is never behind it only because time passed between the two.
    names = store.storage.marks(_PREFIX)
    with store.read() as connection:
        database, (entry, entry_hash) = connection.scalars(select(installation.c.id)).one(), audit.head(connection)
    return _Marks(
        [Mark(found[1], found[2], int(found[3]), found[4]) for found in map(_MARK.fullmatch, names) if found],
        {found[1] for found in map(_OLD_MARK.fullmatch, names) if found},
        Mark(database, store.location, entry, entry_hash[:_HASH_DIGITS]),
    )


def _check_marks(store: Store, marks: _Marks) -> None:
    storage, this = f"The file storage {store.storage.root}", f"this one ({store.description})"
    if not marks.found or any(mark.database != marks.own.database for mark in marks.found):
        raise _belongs_to_another(store)
    if any(mark.location != marks.own.location for mark in marks.found):
        raise NotOwner(
            f"{storage} belongs to a database of which {this} is a copy. Give a copy its own copy of the files, and "
            f"set TAMPERLENS_FILES_URL to that. Then, or if the database has only moved, run {_TAKE_OVER}."
        )
    newest = max(marks.found)
    with store.read() as connection:
        reached = audit.hash_of(connection, newest.entry)
    if not (reached and reached.startswith(newest.entry_hash)):
        raise NotOwner(
            f"{storage} was last used by a later state of the database than {this}. Bring that back, or run "
            f"{_TAKE_OVER} to go on from this state. The later files are kept."
        )


def _belongs_to_another(store: Store) -> NotOwner:
    return NotOwner(
        f"The file storage {store.storage.root} belongs to another database than this one ({store.description}). Set "
        "TAMPERLENS_DATABASE_URL to that database, or give this one its own TAMPERLENS_HOME or TAMPERLENS_FILES_URL. "
        f"If this one has replaced it, run {_TAKE_OVER}."
    )


def _check_claim(store: Store, marks: _Marks, contents: _Contents) -> None:
    """Storage with no owner goes to the only database that has used it, or else to one that names most of its files."""
    if marks.old == {marks.own.database} or contents.named > len(contents.unnamed):
        return
    if contents.unnamed or (marks.old and marks.own.database not in marks.old):
        raise _belongs_to_another(store)
    # An unmounted share looks like an empty folder, where a removal would seem to succeed and a new file would be lost.
    if references.sample(store):
        raise NotOwner(
            f"The file storage {store.storage.root} holds none of this installation's files. Mount it, or correct "
            f"files_url. If the files are lost for good, run {_TAKE_OVER} to go on without them."
        )


def _claim(store: Store, marks: _Marks, contents: _Contents) -> None:
    if contents.unnamed:
        with store.write() as connection:
            _inherit(connection, contents, audit.operator())
    own = _read(store).own
    store.storage.add_mark(str(own))
    # Of two databases that claim at once, at least one sees the other's mark here, and withdraws.
    if not all(mark.is_of(own) for mark in _read(store).found):
        _remove(store, [own])
        raise _belongs_to_another(store)
    # Another user's old mark stays while the storage may hold files of theirs, for `check_sole_user`.
    _remove(store, (_PREFIX + database for database in marks.old if database == own.database or not contents.unnamed))


def _replace_owner(store: Store, actor: str) -> None:
    # No database passes this mark, so none stores a file while they are listed, or after an interruption.
    closed = Mark("none", store.location, 0, "0")
    store.storage.add_mark(str(closed))
    contents = _contents(store)
    with store.write() as connection:
        _inherit(connection, contents, actor)
    own = str(_read(store).own)
    store.storage.add_mark(own)
    _remove(store, [*sorted(set(store.storage.marks(_PREFIX)) - {own, str(closed)}), closed])


def _inherit(connection: Connection, contents: _Contents, actor: str) -> None:
    serialise(connection)
    connection.execute(inherited_files.delete())
    if rows := [{"collection": files.name, "sha256": sha256} for files, sha256 in contents.unnamed]:
        connection.execute(inherited_files.insert(), rows)
    if audit.head(connection)[0]:  # An empty database stays empty, so that a backup can be restored into it.
        audit.record(connection, actor, "storage.taken_over", "storage", inherited_files=len(rows))


def _contents(store: Store) -> _Contents:
    count, unnamed = 0, []
    for files in store.collections:
        hashes = set(files.hashes())
        with store.read() as connection:
            named = references.named(connection, files, hashes)
        count += len(named)
        unnamed += [(files, sha256) for sha256 in sorted(hashes - named)]
    return _Contents(count, unnamed)


def _remove(store: Store, marks: Iterable[Mark | str]) -> None:
    for mark in marks:
        store.storage.remove_mark(str(mark))
