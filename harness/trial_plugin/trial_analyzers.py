"""Quick analyzers for tests of the framework. Putting this folder on the path installs them."""

import ctypes
import time
from pathlib import Path

import numpy as np

from tamperlens import Analyzer, AnalyzerSettings, Finding, Model, Result, hookimpl

# The blue level of a picture's first pixel tells `moody` what to do.
RAISE, HANG, CRASH, GORGE, WAIT = 201, 202, 203, 204, 205


class Red(Analyzer):
    """Flags pure red pixels."""

    name, version = "red", "1.0"
    error_rates, limits = "It has never been wrong about red.", "It sees no other colour."

    class Settings(AnalyzerSettings):
        level: int = 200
        seconds: float = 0
        diary: str = ""

    def analyze(self, page):
        time.sleep(self.settings.seconds)
        if self.settings.diary:
            with Path(self.settings.diary).open("a") as diary:
                diary.write("ran\n")
        if min(page.width, page.height) < 8:
            return Result(findings=[Finding("The picture is too small.", note=True)])
        red = (page.rgb[..., 0] > self.settings.level) & (page.rgb[..., 1:].max(axis=2) < 60)
        features = page.rgb.mean(axis=(0, 1))
        if not red.any():
            return Result(0.1, features=features)
        ys, xs = np.nonzero(red)
        box = (xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1)
        findings = [Finding("This region is red.", box, cue="colour")]
        return Result(0.6 + 0.4 * red.mean(), findings, red, {"colour": page.rgb[..., 0] / 255}, features)


class Moody(Analyzer):
    """Misbehaves on request."""

    name, version, judges_pixels = "moody", "1.0", False

    class Settings(AnalyzerSettings):
        gate: str = ""

    def analyze(self, page):
        mood = page.rgb[0, 0, 2]
        if mood == RAISE:
            raise ValueError("in a mood")
        if mood == HANG:
            sum(range(10**18))  # holds the interpreter's lock, as a stuck C library would
        if mood == CRASH:
            ctypes.string_at(0)
        if mood == GORGE:
            hoard = [np.empty(1 << 28, np.uint8) for _ in range(1000)]
            return Result(1 / len(hoard))
        while mood == WAIT and not Path(self.settings.gate).exists():
            time.sleep(0.02)
        return Result(0.0)


class Shade(Analyzer):
    """Learns how bright pages are."""

    name, version, advisory = "shade", "1.0", True

    def enrol(self, pages):
        levels = np.array([page.gray.mean() for page in pages])
        unusual = np.flatnonzero(abs(levels - np.median(levels)) > 40).tolist()
        card = {"summary": [f"Learnt from {len(levels)} pages."], "unusual_pages": unusual}
        return Model({"level": np.median(levels)}, card, {"corner": pages[0].rgb[:4, :4]})

    def train(self, authentic, forged):
        return self.enrol(authentic)

    def calibrate(self, honest, false_alarms):
        return self.enrol(honest)

    def match(self, page):
        return float(np.clip(1 - abs(page.gray.mean() - self.model.arrays["level"]) / 40, 0, 1))

    def analyze(self, page):
        return Result(1 - self.match(page)) if self.model else Result()


@hookimpl
def tamperlens_analyzers():
    return [Red(), Moody(), Shade()]
