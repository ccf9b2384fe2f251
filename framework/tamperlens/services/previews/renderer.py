"""Draws previews in a small pool of sandboxes, and caches them."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, Self, TypeVar
from weakref import WeakValueDictionary

from tamperlens.api.errors import TamperlensError
from tamperlens.api.records import ExhibitRecord
from tamperlens.filestore.files import StorageFault
from tamperlens.formats.mail import Envelope
from tamperlens.sandbox import Sandbox, SandboxPool, doing
from tamperlens.services.previews import drawing, tags
from tamperlens.services.previews.cutouts import Cutout
from tamperlens.store.cases import passwords
from tamperlens.store.db.database import Store
from tamperlens.store.results import preview_cache

T = TypeVar("T")

Size = Literal["thumbnail", "screen", "full"]
# Longest sides. Past 8,192 pixels, browsers on ordinary machines fail to draw a picture.
SIDES: dict[Size, int] = {"thumbnail": 192, "screen": 2048, "full": 8192}
_IDLE_SECONDS = 600


class PreviewRenderer:
    """May be used from many threads, which queue for its sandboxes. Leaving a `with` block ends them."""

    def __init__(self, store: Store, sandboxes: int = 1) -> None:
        self.store = store
        self._pool = SandboxPool([Sandbox(store.settings.memory_limit_mb, _IDLE_SECONDS) for _ in range(sandboxes)])
        self._page_locks: WeakValueDictionary[tuple[str, str, int], threading.Semaphore] = WeakValueDictionary()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()

    def run(self, function: Callable[..., T], *arguments: Any) -> T:
        """Calls a function in a sandbox, under the limits of time and memory."""
        try:
            return self._pool.run(function, *arguments, time_limit=self.store.settings.time_limit)
        except MemoryError:
            raise TamperlensError("Drawing it ran out of memory (memory_limit_mb).") from None

    def original(self, sha256: str) -> drawing.Original:
        return drawing.Original(self.store.exhibits, sha256, self.store.settings.limits)

    def unlocked(self, sha256: str) -> drawing.Original:
        """A file with its password. Ask only on behalf of an exhibit whose pages were read, and so had the password."""
        with self.store.read() as connection:
            return replace(self.original(sha256), password=passwords.that_opened(connection, sha256))

    def metadata(self, record: ExhibitRecord) -> dict[str, str]:
        """What an exhibit's stored file says of itself."""
        return self.run(tags.read, (self.unlocked if record.pages else self.original)(str(record.sha256)))

    def picture(self, owner: str, sha256: str, page: int, size: Size) -> tuple[bytes, str]:
        """A page and its media type. The full size is lossless, and too large to cache."""
        if size == "full":
            return self.run(drawing.png, self.unlocked(sha256), page, SIDES[size]), "image/png"
        key = preview_cache.Key(owner, sha256, page, SIDES[size])
        if (jpeg := preview_cache.get(self.store, key)) is None:
            jpeg = self.run(drawing.jpeg, self.unlocked(sha256), page, SIDES[size])
            preview_cache.put(self.store, {key: jpeg})
        return jpeg, "image/jpeg"

    def cutout(self, owner: str, wanted: Cutout, soon: Iterable[Cutout] = ()) -> bytes:
        """A cutout as a JPEG. Those needed `soon` that lie on the same page are drawn with it, from one decoding."""

        def key(cutout: Cutout) -> preview_cache.Key:
            return preview_cache.Key(owner, cutout.sha256, cutout.page, max(cutout.size), cutout.key)

        # A browser asks for all of a page's crops at once: the first request draws them, and the others wait.
        with self._page_locks.setdefault((owner, wanted.sha256, wanted.page), threading.Semaphore()):
            if (jpeg := preview_cache.get(self.store, key(wanted))) is not None:
                return jpeg
            together = list({wanted, *(c for c in soon if (c.sha256, c.page) == (wanted.sha256, wanted.page))})
            jpegs = self.run(drawing.cut_out, self.unlocked(wanted.sha256), wanted.page, together)
            preview_cache.put(self.store, dict(zip(map(key, together), jpegs, strict=True)))
        return jpegs[together.index(wanted)]

    def envelope(self, record: ExhibitRecord) -> Envelope | None:
        """The sender, subject and date of an exhibit that is an e-mail."""
        return self.run(tags.envelope, self.original(record.sha256)) if record.sha256 and not record.pages else None

    def captures(self, hashes: Sequence[str]) -> dict[str, tags.Capture]:
        """When, with what and where each stored file says that it was taken, by its hash."""
        return self.run(_captures, [self.original(sha256) for sha256 in set(hashes)]) if hashes else {}


def _captures(originals: Sequence[drawing.Original]) -> dict[str, tags.Capture]:
    found = {}
    for original in originals:
        doing(None, None)  # Each file has the time limit to itself.
        try:
            found[original.sha256] = tags.capture(original)
        except StorageFault:  # The file's own picture reports this.
            found[original.sha256] = tags.Capture()
    return found
