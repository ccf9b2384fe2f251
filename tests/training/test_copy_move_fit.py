import cv2
import numpy as np

from tamperlens_photo.splicing.cues.copy_move import weighing
from tests.photo.scenes import photo
from training.photo import copy_move


def test_the_fit_gives_every_shipped_weight_and_ranks_copies_above_look_alikes(tmp_path):
    cv2.imwrite(str(tmp_path / "coffee.png"), photo())
    found = list(copy_move.examples(np.random.default_rng(0), [tmp_path / "coffee.png"] * 12))
    weights = copy_move.fit(found)
    assert weights.keys() == weighing._fitted().keys()
    false, true = ([weighing.weigh(traits, weights) for traits, _, copy, _ in found if copy == kind] for kind in (0, 1))
    assert np.median(true) > 0 > max(false)
