"""Invented documents, printed and scanned in simulation, for training, tests and demonstrations."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from training.document.synthetic.artwork import Sheet, Typeface
from training.document.synthetic.edits import EDITS, Forger
from training.document.synthetic.layouts import LAYOUTS
from training.document.synthetic.scanning import Equipment, scanned

__all__ = ["EDITS", "LAYOUTS", "Family", "Typeface"]


class Family:
    """One issuer's documents. Equal arguments give equal pixels, as `uint8` H×W×3 arrays.

    Args:
        layout: One of `LAYOUTS`.
        issuer: Chooses the wording, the font, the paper and the stamp.
        faces: The fonts to choose from.
        quality: That of the JPEG which the issuer's scanner writes, or 0 for a lossless scan.
    """

    def __init__(
        self, layout: str = "invoice", issuer: int = 0, faces: Sequence[Typeface] = (Typeface(),), quality: int = 75
    ) -> None:
        self.layout, self.issuer, self.faces = layout, issuer, faces
        rng = np.random.default_rng([issuer, 0])
        paper = tuple(rng.uniform(0.92, 0.96) - rng.uniform(0, 0.04, 3))
        fading = 0.12 if layout == "receipt" else 0.04
        self.equipment = Equipment(paper=paper, blur=rng.uniform(0.6, 0.9), fading=fading, quality=quality)

    def digital(self, number: int) -> np.ndarray:
        """A page that was never printed."""
        return self.artwork(number).rgb

    def page(self, number: int) -> np.ndarray:
        """An honest scan."""
        return self.scan(number).rgb

    def edited(self, number: int, kind: str = "retype") -> tuple[np.ndarray, np.ndarray]:
        """That scan after one of `EDITS`, and a mask of what changed. Pasted pieces come from the next page."""
        sheet = self.scan(number)
        donor = self.scan(number + 1) if kind in ("splice", "stamp", "signature", "portrait") else sheet
        forger = Forger(sheet, donor, np.random.default_rng([self.issuer, 4, number]), self.faces)
        if not forger.can(kind):
            raise ValueError(f"A page of the layout {self.layout!r} has no {kind}.")
        forger.make(kind)
        return forger.rgb, forger.mask

    def scan(self, number: int) -> Sheet:
        """An honest scan, with the boxes of what is on it."""
        return scanned(self.artwork(number), self.equipment, np.random.default_rng([self.issuer, 3, number]))

    def artwork(self, number: int) -> Sheet:
        """The page as it was designed, with the boxes of what is on it."""
        design, entry = np.random.default_rng([self.issuer, 1]), np.random.default_rng([self.issuer, 2, number])
        return LAYOUTS[self.layout](design, entry, self.faces)
