"""Edits as a forger makes them in an image editor, some crude and some careful."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from tamperlens import Box
from tamperlens.toolkit.boxes import grown, slices
from training.document.synthetic.artwork import Sheet, Typeface, invented_amount, invented_word, pick

WORD_EDITS = ("retype", "imitate", "copy", "splice", "erase", "retouch", "relight")
PASTED_PARTS = ("stamp", "signature", "portrait")
EDITS = (*WORD_EDITS, *PASTED_PARTS, "crop")


def _paper_of(piece: np.ndarray) -> np.ndarray:
    pixels = piece[::2, ::2].reshape(-1, 3)
    return pixels[np.argsort(pixels[:, 1])[len(pixels) * 3 // 4]].astype(np.float32)


def _is_tinted(piece: np.ndarray) -> bool:
    return bool((piece[..., 0] != piece[..., 2]).any())


@dataclass
class Forger:
    """Edits a copy of `sheet`, taking pieces from `donor`. `rgb` is the result and `mask` marks what changed."""

    sheet: Sheet
    donor: Sheet
    rng: Generator
    faces: Sequence[Typeface] = (Typeface(),)

    def __post_init__(self) -> None:
        self.rgb = self.sheet.rgb.copy()
        self.mask = np.zeros(self.rgb.shape[:2], bool)

    def can(self, kind: str) -> bool:
        """Whether the two pages have what this edit needs."""
        if kind in PASTED_PARTS:
            return bool(self.donor.boxes[kind] and (kind != "portrait" or self.sheet.boxes[kind]))
        return len(self.sheet.boxes["word"]) > 1 and bool(self.donor.boxes["word"])

    def make(self, kind: str) -> None:
        """Makes one of `EDITS`."""
        if kind == "crop":
            kept = int(len(self.rgb) * self.rng.uniform(0.6, 0.8))
            self.rgb, self.mask = self.rgb[:kept], self.mask[:kept]
        elif kind in PASTED_PARTS:
            self._paste_part(kind)
        else:
            words = self.sheet.boxes["word"]
            tall = np.median([box[3] for box in words]) * 0.7
            word = pick(self.rng, [box for box in words if box[3] >= tall])
            box = self._selection(word)
            if kind in ("retype", "imitate"):
                self._retype(box, word[3], careful=kind == "imitate")
            elif kind in ("copy", "splice"):
                source = self.sheet if kind == "copy" else self.donor
                self._paste_word(box, source, [other for other in source.boxes["word"] if other is not word] or [word])
            else:
                {"erase": self._erase, "retouch": self._retouch, "relight": self._relight}[kind](box)

    def _selection(self, word: Box) -> Box:
        """A word, a character or two of it, or a stretch of its line, with a margin."""
        x, y, width, height = word
        if (way := self.rng.random()) < 0.35 and width > 1.5 * height:
            part = int(height * self.rng.uniform(0.55, 1.4))
            x, width = x + pick(self.rng, [0, width - part, int(self.rng.integers(width - part))]), part
        elif way > 0.85:
            width = max(width, int(height * self.rng.uniform(2, 6)))
        return grown((x, y, width, height), int(self.rng.integers(1, 3 + height // 6)), self.rgb.shape)

    def _put(self, box: Box, piece: np.ndarray, feather: bool = False) -> None:
        if feather and min(box[2:]) > 6:
            weight = cv2.blur(np.pad(np.ones((box[3] - 2, box[2] - 2), np.float32), 1), (3, 3))[..., None]
            piece = piece * weight + self.rgb[slices(box)] * (1 - weight)
        self.rgb[slices(box)] = np.clip(np.rint(piece), 0, 255)
        self.mask[slices(box)] = True

    def _erase(self, box: Box) -> None:
        """Fills with one colour, clones blank paper or heals: the whole box, or with a brush along the ink."""
        rng, around, way = self.rng, grown(box, 4, self.rgb.shape), self.rng.random()
        under, paper = self.rgb[slices(box)], _paper_of(self.rgb[slices(around)])
        piece, brushed = np.full(under.shape, paper), np.ones(under.shape[:2], np.uint8)
        if rng.random() < 0.2:
            tip = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(rng.integers(3, 12)),) * 2)
            brushed[:] = cv2.dilate((under[..., 1] < (paper[1] + under[..., 1].min()) / 2).view(np.uint8), tip)
        if way < 0.2:
            piece[:] = _paper_of(self.rgb[::5, ::5]) + pick(rng, [0, rng.normal(0, 4), 255 * (paper.min() > 225)])
        elif way < 0.42:
            corners = rng.integers(np.subtract(self.rgb.shape[1::-1], box[2:]) + 1, size=(12, 2))
            blank = max((self.sheet.rgb[slices((x, y, *box[2:]))] for x, y in corners), key=lambda patch: patch.min())
            piece = blank.astype(np.float32) if blank.min() > piece.min() - 40 else piece
        elif way < 0.54:
            hole = np.zeros(around[:1:-1], np.uint8)
            inner = slices((box[0] - around[0], box[1] - around[1], *box[2:]))
            hole[inner] = brushed
            piece = cv2.inpaint(self.rgb[slices(around)], hole, 2, cv2.INPAINT_TELEA)[inner].astype(np.float32)
        elif way < 0.64:
            piece += rng.normal(
                0, rng.uniform(0.5, 3), (*piece.shape[:2], pick(rng, [1, 1, 1 + 2 * _is_tinted(under)]))
            )
        self._put(box, np.where(brushed[..., None], piece, under), feather=rng.random() < 0.2)

    def _retype(self, box: Box, height: int, careful: bool) -> None:
        """Types over a word, or on blank paper. A careful forger takes the page's own font and softens the result."""
        rng, pixels = self.rng, self.rgb[slices(box)].reshape(-1, 3)
        ink = pixels[np.argsort(pixels[:, 1])[int(len(pixels) * rng.uniform(0, 0.1))]].astype(np.float32)
        if not careful and rng.random() < 0.25:
            ink[:] = rng.uniform(0, 50)
        if rng.random() < 0.15 and (blank := self._blank_beside(box)):
            box = blank
        else:
            self._erase(box)
        face = self.sheet.typeface if careful else pick(rng, self.faces)
        font = face.sized(height * rng.uniform(0.95, 1.35))
        text = invented_word(rng, face.script) if rng.random() < 0.3 else invented_amount(rng) + str(rng.integers(999))
        text = text[: max(1, int(len(text) * box[2] / max(1, font.getlength(text))))]
        typed = Image.new("L", box[2:])
        pen = ImageDraw.Draw(typed)
        pen.fontmode = "1" if rng.random() < 0.08 else "L"
        pen.text((1, (box[3] + height) / 2 - height * rng.uniform(0, 0.15)), text, 255, font, anchor="ls")
        cover = np.dstack([np.asarray(typed) / np.float32(255)] * 3)
        if rng.random() < (0.6 if careful else 0.3):
            cover = cv2.GaussianBlur(cover, (0, 0), rng.uniform(0.3, 1))
        elif rng.random() < 0.1:  # a screen's font smoothing colours the edges
            cover[:, 1:, 0] += (cover[:, :-1, 1] - cover[:, 1:, 1]) / 3
            cover[:, :-1, 2] += (cover[:, 1:, 1] - cover[:, :-1, 1]) / 3
        if careful and rng.random() < 0.3:
            cover *= rng.normal(0.95, rng.uniform(0.02, 0.12), (*cover.shape[:2], 1))
        self._put(box, self.rgb[slices(box)] * (1 - cover) + ink * cover)

    def _blank_beside(self, box: Box) -> Box | None:
        """Empty paper just before or after a box, where a figure could be added."""
        x, y, width, height = box
        for left in self.rng.permutation([x - width, x + width]).tolist():
            place = left, y, width, height
            if 0 <= left <= self.rgb.shape[1] - width and np.ptp(self.rgb[slices(place)][..., 1]) < 40:
                return place
        return None

    def _paste_word(self, box: Box, source: Sheet, words: Sequence[Box]) -> None:
        rng = self.rng
        alike = sorted(words, key=lambda word: abs(word[2] - box[2]) + 4 * abs(word[3] - box[3]))
        piece = source.rgb[slices(grown(pick(rng, alike[:4]), int(rng.integers(1, 5)), source.rgb.shape))]
        if rng.random() < (0.2 if source is self.sheet else 0.5):
            scale = box[3] / len(piece) * rng.uniform(0.92, 1.08)
            size = max(2, round(piece.shape[1] * scale)), max(2, round(len(piece) * scale))
            size = box[2:] if 0.7 < size[0] / box[2] < 1.4 and rng.random() < 0.5 else size
            ways = [cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_AREA, cv2.INTER_LANCZOS4, cv2.INTER_NEAREST]
            piece = cv2.resize(piece, size, interpolation=pick(rng, ways))
        piece = piece[: len(self.rgb) - box[1], : box[2]].astype(np.float32)
        if source is not self.sheet and rng.random() < 0.4:
            piece *= _paper_of(self.rgb[slices(box)]) / np.maximum(_paper_of(piece), 1)
        if (way := rng.random()) < 0.15:
            box = self._blank_beside(box) or box
        elif way < 0.3:
            self._erase(box)
        self._put((*box[:2], piece.shape[1], len(piece)), piece, feather=rng.random() < 0.2)

    def _retouch(self, box: Box) -> None:
        """Blurs, sharpens, or redraws a character with a pencil or a brush, in the word's own ink and paper."""
        rng, piece, way = self.rng, self.rgb[slices(box)].copy(), self.rng.random()
        if way < 0.4:
            soft = cv2.GaussianBlur(piece, (0, 0), rng.uniform(0.9, 1.8))
            piece = soft if way < 0.25 else cv2.addWeighted(piece, 2.5, soft, -1.5, 0)
        else:
            box = (*box[:2], min(box[2:]), box[3])
            piece, edge = piece[:, : box[2]].copy(), pick(rng, [cv2.LINE_AA, cv2.LINE_8])
            ink, paper, width = np.quantile(piece, rng.uniform(0, 0.1), (0, 1)), _paper_of(piece), 1 + box[3] // 16
            for colour, tip in [(paper, 2 * width), (ink, width)][int(rng.random() < 0.5) :]:
                stroke = rng.integers(1, np.maximum(2, np.subtract(box[2:], 1)), (4, 2)).astype(np.int32)
                cv2.polylines(piece, [stroke], False, colour.tolist(), tip, edge)
        self._put(box, piece)

    def _relight(self, box: Box) -> None:
        """A piece under other light: brighter or darker, and of another warmth."""
        rng = self.rng
        box = grown(box, int(box[3] * rng.uniform(0, 1.2)), self.rgb.shape)
        headroom = _paper_of(self.rgb[slices(box)]).max() < 240
        gain = 1 + rng.uniform(0.03, 0.12) * (pick(rng, [-1, 1]) if headroom else -1)
        piece = self.rgb[slices(box)]
        self._put(box, piece * (gain + rng.normal(0, 0.01, 3) * _is_tinted(piece)))

    def _paste_part(self, kind: str) -> None:
        """Takes the donor's stamp, signature or portrait: opaque, or blended so that the page shows through."""
        rng, height, width = self.rng, len(self.rgb), self.rgb.shape[1]
        margin = -4 if kind == "portrait" else int(rng.integers(2, 9))
        piece = self.donor.rgb[slices(grown(pick(rng, self.donor.boxes[kind]), margin, self.donor.rgb.shape))]
        if kind == "portrait":
            box = pick(rng, self.sheet.boxes[kind])
            self._put(box, cv2.resize(piece, box[2:], interpolation=cv2.INTER_CUBIC))
            return
        if rng.random() < 0.3:
            size = piece.shape[1], len(piece)
            turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), rng.normal(0, 8), rng.uniform(0.85, 1))
            piece = cv2.warpAffine(piece, turn, size, borderValue=_paper_of(piece).tolist())
        piece = piece[:height, :width].astype(np.float32)
        corners = rng.integers((width - piece.shape[1] + 1, height - len(piece) + 1), size=(6, 2)).tolist()
        places = [(x, y, piece.shape[1], len(piece)) for x, y in corners]
        box = max(places, key=lambda place: self.rgb[slices(place)].mean())
        under, way = self.rgb[slices(box)], rng.random()
        if way < 0.3:
            piece = np.minimum(piece, under)
        elif way < 0.5:
            piece = under * np.minimum(piece / np.maximum(_paper_of(piece), 1), 1)
        elif way < 0.8:
            depth = (_paper_of(piece) - piece).max(2, keepdims=True) - rng.uniform(10, 50)
            piece = under + (piece - under) * np.clip(depth / pick(rng, [1, 30]), 0, 1)
        self._put(box, piece)
