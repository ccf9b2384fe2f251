import cv2
import numpy as np
import pytest

from tamperlens.toolkit.networks import session
from tests.photo.scenes import photo

torch = pytest.importorskip("torch")

from training.generated.examples import batches, losses  # noqa: E402
from training.generated.network import Texture, export  # noqa: E402
from training.generated.patches import SIDE, sources_in  # noqa: E402
from training.loop import train  # noqa: E402


def sources(tmp_path, truth, rgb):
    (tmp_path / truth / "some").mkdir(parents=True)
    cv2.imwrite(str(tmp_path / truth / "some" / "picture.png"), rgb)
    return sources_in(np.random.default_rng(0), tmp_path / truth, tmp_path)


def test_the_network_learns_from_its_batches_and_its_export_answers_as_it_does(tmp_path):
    torch.manual_seed(0)
    honest, generated = sources(tmp_path, "honest", photo()), sources(tmp_path, "generated", photo() // 32 * 32)
    assert honest[0][0].shape[1:] == (SIDE, SIDE, 3)
    tiles, truths = batch = next(batches(np.random.default_rng(0), honest, generated))
    network = Texture()
    before = losses(network(tiles), truths).sum()
    optimizers = [torch.optim.AdamW(network.parameters(), 1e-4)]
    trained = train(network, [batch] * 3, losses, steps=3, optimizers=optimizers, average=0, bfloat16=False)
    assert losses(network(tiles), truths).sum() < before

    export(trained, tmp_path / "texture.onnx")
    [answers] = session(tmp_path / "texture.onnx").run(None, {"rgb": tiles.numpy()})
    assert answers == pytest.approx(trained(tiles).detach().numpy(), abs=0.05)
