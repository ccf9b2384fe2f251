"""The `splicing` analyzer. Its cues are imported on first use."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from tamperlens import Calibratable, CannotCheck, Finding, Model, Page, PageAnalyzer, Result, WrongCall
from tamperlens.toolkit import accuracy
from tamperlens_photo.splicing import weights

# The network needs this much around a pixel to judge it, and the other cues as much for their statistics.
SHORTEST_SIDE = 96
# Panoramas stay well below this ratio of sides.
LONGEST_STRIP = 25
# The summed odds of the cues at which a page is suspicious; see "Thresholds" in docs/photos.md.
DEFAULT_THRESHOLD = 2.0
# Calibration never sets the threshold below this, or pictures with no evidence at all would be flagged.
LOWEST_THRESHOLD = 1e-3


class Splicing(PageAnalyzer, Calibratable):
    """Looks for regions of a photograph that were pasted in, copied, painted over or generated."""

    name, version, kinds = "splicing", "3.2", frozenset({"photo"})
    error_rates = accuracy.error_rates(name)
    limits = (
        "It misses many small or carefully blended edits, and more once a picture was shrunk or saved at low quality. "
        "It misses many pictures from the newest generators, and a generated region in a JPEG. It cannot see a staged "
        "scene, or an edit in a picture that was photographed again. Collages, logos and stickers are edits to it, "
        "however innocent."
    )

    @cached_property
    def shipped_model(self) -> str:  # type: ignore[override]
        from tamperlens.toolkit.networks import weights_hash
        from tamperlens.toolkit.vision.generated import TEXTURE

        return weights_hash(weights.LOCALISER, weights.GENERATIVE, weights.REDRAWN, TEXTURE, weights.COPY_MOVE)

    def analyze(self, page: Page) -> Result:
        from tamperlens.toolkit.recapture import recapture
        from tamperlens_photo.splicing.scoring import fuse, gather

        notes = [evidence.finding() for evidence in recapture(page)]
        if not _large_enough(page):
            reason = f"At {page.width}×{page.height} pixels, the picture is too small or too narrow to judge."
            return Result(findings=[Finding(str(CannotCheck(reason, "the photo at its full size")), note=True), *notes])
        threshold = float(self.model.arrays["threshold"]) if self.model else DEFAULT_THRESHOLD
        result = fuse(page, gather(page), threshold)
        return replace(result, findings=[*result.findings, *notes])

    def calibrate(self, honest: Sequence[Page], false_alarms: float) -> Model:
        """Sets the threshold that a new page like these passes with a chance of at most `false_alarms`."""
        from tamperlens_photo.splicing.scoring import gather, odds_of

        needed = math.ceil(1 / false_alarms) - 1
        odds = sorted(sum(map(odds_of, gather(page).values())) for page in honest if _large_enough(page))
        if len(odds) < needed:
            raise WrongCall(
                f"A false-alarm rate of {false_alarms:g} needs at least {needed} unedited pictures that are large "
                f"enough to judge, and there are {len(odds)}."
            )
        # A new page is as likely to take any rank among the n + 1, which makes this bound exact.
        allowed = max(1, math.floor(false_alarms * (len(odds) + 1)))
        threshold = max(LOWEST_THRESHOLD, odds[-allowed] * (1 + 1e-6))
        flagged, before = (sum(value >= bar for value in odds) for bar in (threshold, DEFAULT_THRESHOLD))
        summary = [
            f"Calibrated on {len(odds)} unedited pictures for a false-alarm rate of at most {false_alarms * 100:g}%.",
            f"It flags {flagged} of them, where the default flags {before}.",
        ]
        card = {"summary": summary, "pages": len(odds), "false_alarms": false_alarms, "weights": self.shipped_model}
        return Model({"threshold": np.array(threshold)}, card)


def _large_enough(page: Page) -> bool:
    return min(page.width, page.height) >= max(SHORTEST_SIDE, max(page.width, page.height) / LONGEST_STRIP)
