import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.photo.scenes import photo

torch = pytest.importorskip("torch")

from training.loop import train  # noqa: E402
from training.photo.generative import examples  # noqa: E402
from training.photo.generative.fills import classical_fills  # noqa: E402
from training.photo.generative.network import Detector, losses  # noqa: E402

PATCHES = np.stack([photo(name)[100:228, 200:328] for name in ("coffee", "chelsea")])


@settings(max_examples=40)
@given(seed=st.integers(0, 10**6), side=st.sampled_from([64, 96]))
def test_both_sides_of_a_whole_pair_get_the_same_handling(seed, side):
    twins = examples.Twins(PATCHES, 0, 1)
    (real, nothing), (twin, truth) = examples.pair(np.random.default_rng(seed), PATCHES, twins, side)
    assert real.shape == twin.shape == (side, side, 3) and not nothing.any()
    if truth[0].all() and not truth[1].any():
        assert np.array_equal(real, twin)
    else:
        assert np.array_equal(truth[0], truth[1])


def test_the_detector_learns_from_its_batches():
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    batch = next(examples.batches(rng, PATCHES, [examples.Twins(classical_fills(rng, PATCHES), 0, 1)], PATCHES))
    network = Detector()
    before = losses(network(batch[0]), batch[1]).sum()
    train(network, [batch] * 4, losses, steps=4, bfloat16=False)
    assert losses(network(batch[0]), batch[1]).sum() < before


def test_the_analyzer_computes_the_planes_that_training_does():
    torch = pytest.importorskip("torch")
    from tamperlens_photo.splicing import planes
    from training.photo.generative.network import Planes

    rgb = np.ascontiguousarray(photo()[:64, :96])
    seen = (planes.detail(rgb).astype(float) - planes.DETAIL_ZERO) * planes.DETAIL_STEP
    taught = Planes()(torch.from_numpy(rgb)[None])[0].permute(1, 2, 0).numpy()
    assert seen == pytest.approx(taught, abs=0.51 * planes.DETAIL_STEP)
