"""The arithmetic of the index: how codes are packed into buckets, and how matches become a ranking."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from tamperlens.api.comparison import Fingerprint

LOOSE_BITS = Fingerprint.CODE_BITS - Fingerprint.EXACT_BITS
LOOSE_MASK = np.uint64((1 << LOOSE_BITS) - 1)
ENTRY = np.dtype("<u8")

# A code that this many pictures have, give or take a few bits, is a letterhead's or a common form's. It would tell no
# further picture apart, so it is entered no more, and no bucket grows with the number of pages of one template.
COMMON_FROM = 64
COMMON_WITHIN_BITS = 4

_WEIGHT_BY_DISTANCE = np.exp(-((np.arange(Fingerprint.MAX_DIFFERING_BITS + 1) / 5) ** 2))


def as_codes(codes: Sequence[int] | np.ndarray) -> np.ndarray:
    """An array of the codes' lowest 48 bits."""
    if not isinstance(codes, np.ndarray):
        codes = np.array([int(code) % (1 << Fingerprint.CODE_BITS) for code in codes], np.uint64)
    return codes.ravel().astype(np.uint64) & np.uint64((1 << Fingerprint.CODE_BITS) - 1)


def packed(codes: np.ndarray) -> bytes:
    return codes.astype(ENTRY).view(np.uint8).reshape(-1, ENTRY.itemsize)[:, : Fingerprint.CODE_BITS // 8].tobytes()


def unpacked(data: bytes) -> np.ndarray:
    table = np.frombuffer(data, np.uint8).reshape(-1, Fingerprint.CODE_BITS // 8)
    return np.pad(table, ((0, 0), (0, ENTRY.itemsize - table.shape[1]))).view(ENTRY).ravel()


def bucket_ids(space: int, codes: np.ndarray) -> list[int]:
    return ((codes >> LOOSE_BITS) | np.uint64(space << Fingerprint.EXACT_BITS)).tolist()


def entries_of(picture_id: int | np.ndarray, codes: np.ndarray) -> np.ndarray:
    return ((np.asarray(picture_id, np.uint64) << LOOSE_BITS) | (codes & LOOSE_MASK)).astype(ENTRY)


def without(entries: bytes, picture_ids: np.ndarray) -> bytes:
    """A bucket's entries, less those of these pictures."""
    table = np.frombuffer(entries, ENTRY)
    return table[~np.isin(table >> LOOSE_BITS, picture_ids)].tobytes()


def is_common(space: int, codes: np.ndarray, buckets: Mapping[int, bytes]) -> np.ndarray:
    """For each code, whether the index has enough of it."""
    code, _, distance = _matches(space, codes, buckets)
    return np.bincount(code[distance <= COMMON_WITHIN_BITS], minlength=len(codes)) >= COMMON_FROM


def ranked(space: int, probes: np.ndarray, buckets: Mapping[int, bytes], left_out: Iterable[int]) -> np.ndarray:
    """The ids of the pictures that match any probe, best first.

    Each probe has one vote, which the entries that match it share. An entry keeps the best share that it is given.
    """
    probe, entry, distance = _matches(space, probes, buckets)
    kept = ~np.isin(entry >> LOOSE_BITS, np.fromiter(left_out, np.uint64))
    probe, entry, weight = probe[kept], entry[kept], _WEIGHT_BY_DISTANCE[distance[kept]]
    share = weight**2 / np.bincount(probe, weight)[probe]
    entries, which = np.unique(entry, return_inverse=True)
    best = np.zeros(len(entries))
    np.maximum.at(best, which, share)
    pictures, which = np.unique(entries >> LOOSE_BITS, return_inverse=True)
    return pictures[np.argsort(-np.bincount(which, best), kind="stable")]


def _matches(space: int, codes: np.ndarray, buckets: Mapping[int, bytes]) -> tuple[np.ndarray, ...]:
    """For each match of a code with an entry: the code's index, the entry, and the number of bits that differ."""
    contents = [buckets.get(id, b"") for id in bucket_ids(space, codes)]
    sizes = np.fromiter(map(len, contents), np.int64, len(contents)) // ENTRY.itemsize
    entries = np.frombuffer(b"".join(contents), ENTRY)
    differing = entries.astype(np.uint32) ^ np.repeat(codes.astype(np.uint32), sizes)
    distance = np.bitwise_count(differing & np.uint32(LOOSE_MASK))
    close = np.flatnonzero(distance <= Fingerprint.MAX_DIFFERING_BITS)
    return np.searchsorted(np.cumsum(sizes), close, side="right"), entries[close], distance[close]
