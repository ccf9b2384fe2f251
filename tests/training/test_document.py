import numpy as np
import pytest

from tamperlens.toolkit import networks
from tamperlens_document.planes import PLANES
from tamperlens_document.screens import models


def test_the_network_learns_on_the_shared_loop_and_runs_once_exported(tmp_path):
    torch = pytest.importorskip("torch")
    from training.document.scans.train import Network, edit_loss, export
    from training.loop import train

    torch.manual_seed(0)
    planes, edited = torch.randn(1, PLANES, 256, 256), torch.zeros(1, 1, 32, 32)
    planes[..., :64], edited[..., :8] = 2, 1
    network = Network()
    before = edit_loss(network(planes), edited)
    trained = train(network, [(planes, edited)] * 4, edit_loss, steps=4, bfloat16=False)
    assert edit_loss(network(planes), edited) < before
    export(trained, tmp_path / "edits.onnx")
    [answer] = networks.session(tmp_path / "edits.onnx").run(None, {"planes": planes.numpy()})
    assert answer == pytest.approx(trained(planes).detach().numpy(), abs=1e-3)


def test_the_stored_trees_learn_from_traits_that_may_be_missing():
    from training.document.screens.train import fit_trees

    traits = np.random.default_rng(0).normal(size=(400, 4)).astype(np.float32)
    traits[::5, 1] = np.nan
    edited = (traits[:, 0] > 1) | np.isnan(traits[:, 1])
    assert np.mean((models.edit_log_odds(traits, fit_trees(traits, edited)) > 0) == edited) > 0.97
