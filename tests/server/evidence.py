"""Files for the analyzers in evidence_plugin."""

import io

import numpy as np
from PIL import Image

from tests.server.evidence_plugin.evidence_analyzers import AMOUNT, COPY, UNSEEN

SIZE = (200, 150)
CHANGED_BOX = (20, 30, 40, 20)


def png(rgb, **options):
    saved = io.BytesIO()
    Image.fromarray(rgb).save(saved, "PNG", **options)
    return saved.getvalue()


def pixels(data):
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB")).astype(int)


def scripted_files(site):
    return {
        "amount.png": site.png(1, red=True, mood=AMOUNT, size=SIZE),
        "copy.png": site.png(2, mood=COPY, size=SIZE),
        "form.png": site.png(3, mood=UNSEEN, size=SIZE),
    }


def photograph(site, seed, taken):
    """A picture that says when and where it was taken, and with what."""
    exif = Image.Exif()
    exif[0x010F], exif[0x0110] = "Acme", "Pocket 7"
    exif[0x8769], exif[0x8825] = {0x9003: taken}, {1: "N", 2: (51.0, 30.0, 0.0), 3: "W", 4: (0.0, 7.0, 30.0)}
    return site.png(seed, exif=exif)


def related_pair(site):
    """Screens a ramp of grey, and in another case its mirror image with a white patch. Gives both cases."""
    ramp = np.tile(np.linspace(40, 180, SIZE[0]).astype(np.uint8)[None, :, None], (SIZE[1], 1, 3))
    changed, (x, y, width, height) = ramp[:, ::-1].copy(), CHANGED_BOX
    changed[y : y + height, x : x + width] = 255
    first = site.screened({"first.png": png(ramp)}, reference="CLM-1", party="Harbour Stores")
    return first, site.screened({"second.png": png(changed)}, reference="CLM-2", party="Corner Shop")
