"""Quick plugins for extractors, whole exhibits, attachments and comparing. This folder on the path installs them."""

import os
import time
import zipfile
import zlib
from pathlib import Path

import numpy as np

from tamperlens import Analyzer, Attachment, Extractor, Finding, Fingerprint, Format, Link, Result, hookimpl

print("A plugin may print as it loads.")

BUNDLE = b"BUNDLE\n"
"""A container is this line, followed by a ZIP archive."""
SLOW = 206
"""With this blue level in its first pixel, a picture's fingerprint waits for the file `go` in the data folder."""


def home_file(name):
    return Path(os.environ["TRIAL_HOME"], name)


def brightness(page):
    with home_file("extracted").open("a") as diary:
        diary.write(f"{page.number}\n")
    return round(float(page.gray.mean()))


BRIGHTNESS = Extractor("brightness", os.environ.get("TRIAL_EXTRACTOR_VERSION", "1"), brightness, stored_as=int)


class Glare(Analyzer):
    """Flags a very bright page."""

    name, version, requires = "glare", "1.0", (BRIGHTNESS,)

    def analyze(self, page):
        print("A plugin may print as it works.")
        return Result(float(page.extract(BRIGHTNESS) > 220))


class Drift(Analyzer):
    """Flags a page that is much brighter or darker than the first."""

    name, version, requires, judges_pixels = "drift", "1.0", (BRIGHTNESS,), False

    def analyze_exhibit(self, exhibit, pages):
        first, results = pages[0].extract(BRIGHTNESS), {}
        for page in pages:
            level = page.extract(BRIGHTNESS)
            results[page] = Result(0.0)
            if abs(level - first) > 50:
                assert round(float(page.load().gray.mean())) == level
                values = {"was": str(first), "now": str(level)}
                results[page] = Result(
                    0.9, [Finding("The light changed.", (0, 0, 8, 8), None, False, values, (8, 8, 4, 4))]
                )
        return results


class Twin(Analyzer):
    """Knows a picture by its top rows. A difference below them is an alteration."""

    name, version, judges_pixels = "twin", "1.0", False

    def fingerprint(self, page):
        while page.rgb[0, 0, 2] == SLOW and not home_file("go").exists():
            time.sleep(0.02)
        top = page.rgb[1:8].tobytes()
        return Fingerprint([zlib.crc32(top) << 16], top)

    def compare(self, page, fingerprint, candidates):
        findings = []
        for other in (other for other in candidates if other.fingerprint.details == fingerprint.details):
            ys, xs = np.nonzero((page.load().rgb[8:] != other.load().rgb[8:]).any(axis=2))
            box = (xs.min(), ys.min() + 8, np.ptp(xs) + 1, np.ptp(ys) + 1) if len(xs) else None
            link = Link(other, "altered" if box else "identical" if other.identical else "copy", np.eye(3))
            note = not box and other.same_party is not False
            findings.append(Finding("This was handed in before.", box, "twin", note, other_box=box, link=link))
        return Result(float(not all(finding.note for finding in findings)), findings)


def unpack(exhibit, limits):
    with zipfile.ZipFile(exhibit.path) as archive:
        for name in archive.namelist():
            yield Attachment(name, error="It is locked.") if "locked" in name else Attachment(name, archive.read(name))


@hookimpl
def tamperlens_analyzers():
    return [Glare(), Drift(), Twin()]


@hookimpl
def tamperlens_formats():
    return [Format("bundle", lambda head: head.startswith(BUNDLE), unpack=unpack)]
