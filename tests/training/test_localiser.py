import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.photo.scenes import photo
from training.photo import selections
from training.photo.localiser import edits
from training.photo.sources import Sources


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    (folder / "photos").mkdir()
    (folder / "objects").mkdir()
    for name in ("coffee", "chelsea", "astronaut"):
        cv2.imwrite(str(folder / "photos" / f"{name}.png"), photo(name)[..., ::-1])
    cv2.imwrite(
        str(folder / "objects" / "coffee.png"), cv2.circle(np.zeros((320, 480), np.uint8), (230, 130), 90, 1, -1)
    )
    return folder


@settings(max_examples=30)
@given(seed=st.integers(0, 10**6), side=st.sampled_from([128, 224]), edited=st.booleans())
def test_an_example_has_the_size_asked_for_and_no_mask_unless_edited(folder, seed, side, edited):
    rgb, mask = edits.example(np.random.default_rng(seed), Sources(folder), side, edited)
    assert (rgb.shape, rgb.dtype, mask.shape) == ((side, side, 3), np.uint8, (side, side))
    assert edited or not mask.any()


@pytest.mark.parametrize("seed", range(12))
def test_the_mask_covers_what_changed(folder, monkeypatch, seed):
    scenes, capture = [], edits.capture
    monkeypatch.setattr(edits, "capture", lambda rng, rgb: scenes.append(capture(rng, rgb)) or scenes[-1])
    monkeypatch.setattr(edits, "publish", lambda rng, rgb, mask, side: (rgb, mask))
    # A painted shadow and a faded edge are meant to reach beyond the mask.
    monkeypatch.setattr(edits, "_shadowed", lambda rng, rgb, alpha: rgb)
    monkeypatch.setattr(selections, "_brushed_out", lambda rng, alpha: alpha)
    rgb, mask = edits.example(np.random.default_rng(seed), Sources(folder), 128, edited=True)
    changes = [
        cv2.absdiff(rgb, scene[edits.CANVAS]).max(2) for scene in scenes if scene[edits.CANVAS].shape == rgb.shape
    ]
    change = min(changes, key=np.sum)
    assert change[mask > 0].mean() > edits.MIN_CHANGE
    assert not change[cv2.dilate(mask, np.ones((31, 31))) == 0].any()


def test_a_folder_without_photographs_is_refused(tmp_path):
    with pytest.raises(ValueError, match="needs photos/"):
        Sources(tmp_path)


def test_the_localiser_trains_and_its_export_answers_as_it_does(folder, tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    from tamperlens_photo.splicing import networks, planes
    from training.export import export
    from training.loop import train
    from training.photo.localiser import fitting, supply
    from training.photo.localiser.network import Localiser

    monkeypatch.setattr(supply, "LOTS", ((64, 3),))
    torch.manual_seed(0)
    start = Localiser().to(memory_format=torch.channels_last)
    before = start.backbone.conv1.weight.clone()
    batches = supply.batches(Sources(folder), torch.device("cpu"), 0)
    network = train(start, batches, fitting.losses, steps=1, optimizers=fitting.optimizers(start))
    assert 0 < (before - network.backbone.conv1.weight).abs().max() < 0.001

    rgb = torch.from_numpy(photo()[None, :96, :128].copy())
    export(network, [rgb], tmp_path / "localiser.onnx", {"colour": planes.COLOUR, "detail": planes.DETAIL})
    exported = networks.logits(tmp_path / "localiser.onnx", rgb[0].numpy(), 4)
    assert np.corrcoef(exported[0].ravel(), network(rgb).detach()[0, 0].ravel())[0, 1] > 0.95
