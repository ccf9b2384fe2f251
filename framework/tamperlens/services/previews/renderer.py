"""Runs decoding in a few sandboxes, and keeps the previews in the database, where erasure finds them."""

from __future__ import annotations

import queue
from collections.abc import Callable
from typing import Any, Literal, Self, TypeVar

from sqlalchemy import select

from tamperlens.api.errors import TamperlensError
from tamperlens.sandbox import Sandbox
from tamperlens.services.previews import drawing
from tamperlens.store import erasure
from tamperlens.store.database import Store, insert, serialise
from tamperlens.store.review_schema import previews
from tamperlens.store.schema import now

T = TypeVar("T")

Size = Literal["thumbnail", "screen", "full"]
# Longest sides. Past 8,192 pixels, browsers on ordinary machines fail to draw a picture.
SIDES: dict[Size, int] = {"thumbnail": 192, "screen": 2048, "full": 8192}
KEPT_SECONDS = 7 * 86400
_IDLE_SECONDS = 600


class PreviewRenderer:
    """May be used from many threads, which queue for its sandboxes."""

    def __init__(self, store: Store, sandboxes: int = 1) -> None:
        self.store = store
        self._sandboxes = [Sandbox(store.settings.memory_limit_mb, _IDLE_SECONDS) for _ in range(sandboxes)]
        self._free: queue.LifoQueue[Sandbox] = queue.LifoQueue()
        for sandbox in self._sandboxes:
            self._free.put(sandbox)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for sandbox in self._sandboxes:
            sandbox.close()

    def run(self, function: Callable[..., T], *arguments: Any) -> T:
        sandbox = self._free.get()
        try:
            return sandbox.run(function, *arguments, time_limit=self.store.settings.time_limit)
        except MemoryError:
            raise TamperlensError("Drawing it ran out of memory (memory_limit_mb).") from None
        finally:
            self._free.put(sandbox)

    def original(self, sha256: str) -> drawing.Original:
        return drawing.Original(self.store.exhibits, sha256, self.store.settings.limits)

    def picture(self, owner: str, sha256: str, page: int, size: Size) -> tuple[bytes, str]:
        """A page and its media type. The full size is lossless, and too large to keep."""
        if size == "full":
            return self.run(drawing.png, self.original(sha256), page, SIDES[size]), "image/png"
        key = {"sha256": sha256, "owner": owner, "page": page, "side": SIDES[size]}
        with self.store.read() as connection:
            jpeg = connection.scalar(select(previews.c.jpeg).filter_by(**key))
        if jpeg is None:
            jpeg = self.run(drawing.jpeg, self.original(sha256), page, SIDES[size])
            with self.store.write() as connection:
                serialise(connection)
                connection.execute(previews.delete().where(previews.c.created_at < now() - KEPT_SECONDS))
                if erasure.named(connection, {sha256}):  # It may have been erased meanwhile.
                    connection.execute(insert(connection, previews).values(jpeg=jpeg, **key).on_conflict_do_nothing())
        return jpeg, "image/jpeg"
