"""Writes the files that `make demo` screens: python docs/samples.py FOLDER

The photographs come with scikit-image: the coffee cup (Rachel Michetti, CC0), the cat (Stefan van der Walt, CC0) and
the rocket (SpaceX, public domain). The receipts are generated.
"""

import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter
from skimage import data

from training.document.synthetic import Family


def pasted(picture, donor, oval, corner, scale=1.0):
    """The picture, with an oval of the donor laid on it."""
    piece = donor.crop(oval)
    piece = piece.resize((round(piece.width * scale), round(piece.height * scale)))
    mask = Image.new("L", piece.size)
    ImageDraw.Draw(mask).ellipse((2, 2, piece.width - 3, piece.height - 3), 255)
    forged = picture.copy()
    forged.paste(piece, corner, mask.filter(ImageFilter.GaussianBlur(0.6)))
    return forged


def samples():
    coffee, cat, rocket = (Image.fromarray(load()) for load in (data.coffee, data.chelsea, data.rocket))
    yield "incoming/cat.jpg", cat
    yield "incoming/coffee.jpg", coffee
    yield "incoming/coffee-with-a-second-spoon.jpg", pasted(coffee, coffee, (315, 225, 405, 330), (150, 250))
    yield "incoming/coffee-with-a-cat.jpg", pasted(coffee, cat, (90, 40, 400, 290), (420, 240), 0.52)
    yield "incoming/rocket.jpg", rocket
    shop = Family("receipt")
    for number in range(20):
        yield f"known-good/{number:02}.png", Image.fromarray(shop.page(number))
    yield "incoming/receipt.png", Image.fromarray(shop.page(20))
    yield "incoming/receipt-retyped.png", Image.fromarray(shop.edited(21, "retype")[0])
    yield "incoming/receipt-with-a-copied-word.png", Image.fromarray(shop.edited(22, "copy")[0])


if __name__ == "__main__":
    for name, image in samples():
        path = Path(sys.argv[1], name)
        path.parent.mkdir(parents=True, exist_ok=True)
        image.save(path, quality=92)
