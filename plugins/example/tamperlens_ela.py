"""Error-level analysis: how much each pixel changes when the picture is saved as a JPEG once more."""

import cv2
import numpy as np
from pydantic import Field

from tamperlens import AnalyzerSettings, Finding, Page, PageAnalyzer, Result, hookimpl

# Grey levels of change that are shown at full strength, unless the picture has larger ones.
FAINTEST_FULL_SCALE = 4
ADVICE = "Compare like with like in the error-level view: edges and texture are bright in every picture."


class ErrorLevel(PageAnalyzer):
    """Shows where a photo responds differently to one more JPEG save."""

    name, version, kinds, advisory = "ela", "1.0", {"photo"}, True
    error_rates = "None: it gives a view, and no verdict."
    limits = "A bright region is no evidence on its own, and a picture that was saved many times shows little."

    class Settings(AnalyzerSettings):
        quality: int = Field(90, ge=1, le=100)

    def analyze(self, page: Page) -> Result:
        change = cv2.absdiff(page.gray, page.resaved(self.settings.quality).gray)
        full_scale = max(FAINTEST_FULL_SCALE, float(np.percentile(change[::3, ::3], 99.5)))
        view = np.minimum(change.astype(np.float32) / full_scale, 1)
        return Result(findings=[Finding(ADVICE, note=True)], views={"error level": view})


@hookimpl
def tamperlens_analyzers() -> list[PageAnalyzer]:
    return [ErrorLevel()]
