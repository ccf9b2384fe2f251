import numpy as np
import pytest

from tamperlens.toolkit.networks import session
from tests.photo.scenes import photo

torch = pytest.importorskip("torch")

from training.generated.network import export  # noqa: E402
from training.loop import train  # noqa: E402
from training.photo.redrawn.examples import batches  # noqa: E402
from training.photo.redrawn.network import Redrawn, losses  # noqa: E402

PATCHES = np.stack([photo(name)[100:260, 200:360] for name in ("coffee", "chelsea")])


def test_the_network_learns_from_its_batches_and_its_export_answers_as_it_does(tmp_path):
    torch.manual_seed(0)
    tiles, truths = batch = next(batches(np.random.default_rng(0), PATCHES, PATCHES // 32 * 32))
    network = Redrawn()
    before = losses(network(tiles), truths).sum()
    optimizers = [torch.optim.AdamW(network.parameters(), 1e-4)]
    trained = train(network, [batch] * 5, losses, steps=5, optimizers=optimizers, average=0, bfloat16=False)
    assert losses(network(tiles), truths).sum() < before

    export(trained, tmp_path / "redrawn.onnx")
    [answers] = session(tmp_path / "redrawn.onnx").run(None, {"rgb": tiles.numpy()})
    assert answers == pytest.approx(trained(tiles).detach().numpy(), abs=0.05)
