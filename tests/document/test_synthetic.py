from itertools import islice

import numpy as np
import pytest
from PIL import Image, ImageFont
from skimage import data

from training.document.scans.examples import SIDE, examples
from training.document.synthetic import EDITS, Family


def test_equal_arguments_give_equal_pixels_and_other_pages_differ():
    assert np.array_equal(Family("id-card", 4).page(1), Family("id-card", 4).page(1))
    assert not np.array_equal(Family("id-card", 4).page(1), Family("id-card", 4).page(2))


@pytest.mark.parametrize("kind", [kind for kind in EDITS if kind not in ("stamp", "crop")])
def test_an_edit_changes_pixels_only_under_its_mask(cards, enrolled_cards, kind):
    rgb, mask = cards.edited(0, kind)
    changed = (rgb != enrolled_cards[0].rgb).any(2)
    assert changed.any()
    assert not changed[~mask].any()


def test_an_edit_that_the_page_has_no_part_for_is_refused(receipts):
    with pytest.raises(ValueError, match="has no portrait"):
        receipts.edited(0, "portrait")


def test_training_pieces_come_both_edited_and_not(tmp_path, receipts):
    for folder, picture in {"photos": data.coffee(), "scans": receipts.page(0)}.items():
        (tmp_path / folder).mkdir()
        Image.fromarray(picture).save(tmp_path / folder / "only.jpg")
    (tmp_path / "fonts").mkdir()
    (tmp_path / "fonts" / "bundled.ttf").write_bytes(ImageFont.load_default(12).font_bytes)
    pieces = list(islice(examples(np.random.default_rng(0), tmp_path), 120))
    assert {(rgb.shape, mask.shape) for rgb, mask in pieces} == {((SIDE, SIDE, 3), (SIDE, SIDE))}
    assert 0.2 < np.mean([mask.any() for _, mask in pieces]) < 0.9
