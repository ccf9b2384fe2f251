"""What `reuse` keeps of a picture, and how that is packed into a `Fingerprint`."""

from __future__ import annotations

import enum
import struct
from dataclasses import dataclass

import numpy as np

from tamperlens import Fingerprint, Page
from tamperlens.toolkit.words import WORDS
from tamperlens_reuse import codes, keypoints, page_text, texture

CODES = 88  # With their places and their entries in the index, they take just under 2 kB.
NUMBERS = 24  # of them at most stand for a document's numbers
MIN_SIDE = 64
# A legible page with so many numbers is found by those, and its largest keypoints will do.
ENOUGH_NUMBERS, COARSE_PIXELS = 8, 30_000

ARTWORK_FLATNESS, ARTWORK_SCENERY = 0.65, 0.04
DOCUMENT_SCENERY = 0.12  # A document with more shows a photograph, as a screenshot may, or lies on a desk.
BANNER_SHEET_SHARE, BANNER_ELONGATION = 0.06, 2.5

_HEADER = struct.Struct("<IIBBBBH")
_PLACE_STEPS = 255
_ROW_BYTES_PER_CODE = 8


class Trait(enum.IntFlag):
    DOCUMENT = enum.auto()
    HAS_FIGURES = enum.auto()  # It has an amount or a date, and is not small print.
    UNREAD = enum.auto()  # It has writing that OCR fails on.
    SCENIC = enum.auto()  # It is or holds a photograph.
    DATED = enum.auto()
    PUBLISHED = enum.auto()  # It is a born-digital PDF's page, or a picture on one.
    BANNER = enum.auto()  # It is a small or long picture on a PDF's page.
    WRITTEN = HAS_FIGURES | UNREAD


@dataclass(frozen=True)
class Landmarks:
    """A picture's codes with their places, and a few facts.

    Attributes:
        size: Width and height.
        angle: The direction in which its text reads, in degrees clockwise.
        legibility: How many words OCR was sure of, up to 255. A mirrored page has few.
        signature: Of a born-digital page's own text, and otherwise empty.
        numbers: How many of the codes, at the start, stand for printed numbers. The others stand for keypoints.
        places: N×2, in pixels.
    """

    size: tuple[int, int]
    traits: Trait
    angle: float
    legibility: int
    signature: bytes
    numbers: int
    codes: np.ndarray
    places: np.ndarray

    def packed(self) -> bytes:
        """All but the codes."""
        facts = self.traits, round(self.angle / 2) % 180, self.legibility, len(self.signature), self.numbers
        places = np.rint(np.clip(self.places / self.size, 0, 1) * _PLACE_STEPS).astype(np.uint8)
        return _HEADER.pack(*self.size, *facts) + self.signature + places.tobytes()

    @classmethod
    def of(cls, fingerprint: Fingerprint, *, probes: bool = False) -> Landmarks:
        """Those that are stored of a picture, or else the many more `probes` that it is looked up with."""
        codes = fingerprint.probes if probes else fingerprint.codes
        details = fingerprint.probe_details if probes else fingerprint.details
        width, height, traits, half_angle, legibility, length, numbers = _HEADER.unpack_from(details)
        signature, rest = details[_HEADER.size :][:length], details[_HEADER.size + length :]
        places = np.frombuffer(rest, np.uint8).reshape(-1, 2) / _PLACE_STEPS * (width, height)
        facts = Trait(traits), 2.0 * half_angle, legibility, signature, numbers
        return cls((width, height), *facts, np.asarray(codes, np.uint64), places)


def keypoints_of(page: Page) -> keypoints.Keypoints:
    return keypoints.detect(page.gray)


def fingerprint(page: Page) -> Fingerprint | None:
    size = page.width, page.height
    if min(size) < MIN_SIDE:
        return None
    traits = _traits_of_pixels(page)
    words = page.extract(WORDS) if Trait.DOCUMENT in traits else []
    traits |= Trait.HAS_FIGURES * page_text.has_figures(words) | Trait.UNREAD * page_text.is_unread(words)
    traits |= Trait.DATED * page_text.has_date(" ".join(word.text for word in words))
    sure = page_text.sure(words)
    direction = sum(word.strip.length * complex(*word.strip.direction) for word in sure)
    signature = page_text.signature(words)
    facts = size, traits, float(np.angle(direction, deg=True)), min(len(sure), 255), signature

    def joined(numbers: tuple[np.ndarray, ...], patches: tuple[np.ndarray, ...]) -> Landmarks:
        return Landmarks(*facts, len(numbers[0]), *map(np.concatenate, zip(numbers, patches, strict=True)))

    numbers = page_text.numbers(words)
    numbered = len(numbers[0]) >= ENOUGH_NUMBERS and not traits & (Trait.SCENIC | Trait.UNREAD)
    points = keypoints.detect(page.gray, COARSE_PIXELS) if numbered else page.cached(keypoints_of)
    kept = tuple(column[:NUMBERS] for column in numbers)
    stored = joined(kept, codes.to_store(points, size, CODES - len(kept[0]) - len(signature) // _ROW_BYTES_PER_CODE))
    searched = joined(numbers, codes.to_search(points, size))
    return Fingerprint(stored.codes, stored.packed(), searched.codes, searched.packed())


def _traits_of_pixels(page: Page) -> Trait:
    traits = Trait.PUBLISHED * page.rendered
    if page.placement and page.part > 0:
        width, height = page.placement.box[2:]
        small = width * height < BANNER_SHEET_SHARE * np.prod(page.placement.size)
        traits |= Trait.PUBLISHED | Trait.BANNER * bool(small or width > BANNER_ELONGATION * height)
    if page.rendered:  # The photographs on it are pictures of their own.
        return Trait(traits | Trait.DOCUMENT)
    if page.kind == "document":
        return Trait(traits | Trait.DOCUMENT | Trait.SCENIC * (texture.scenery(page.gray)[0] > DOCUMENT_SCENERY))
    artwork = texture.flatness(page.gray) > ARTWORK_FLATNESS and texture.scenery(page.gray)[0] < ARTWORK_SCENERY
    return Trait(traits | (Trait.DOCUMENT if artwork else Trait.SCENIC))
