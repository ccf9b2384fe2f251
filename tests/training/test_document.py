import numpy as np
import pytest

from tamperlens.toolkit import networks
from tamperlens_document.planes import PLANES, STEP, ZERO
from tamperlens_document.screens import models


def test_the_network_learns_on_the_shared_loop_and_runs_once_exported(tmp_path):
    torch = pytest.importorskip("torch")
    from training.document.scans.train import Network, edit_loss, write
    from training.loop import train

    torch.manual_seed(0)
    planes, edited = torch.randn(1, PLANES, 256, 256), torch.zeros(1, 1, 32, 32)
    planes = (planes.clamp(-2, 2) / STEP).round() * STEP
    planes[..., :64], edited[..., :8] = 2, 1
    network = Network()
    before = edit_loss(network(planes), edited)
    trained = train(network, [(planes, edited)] * 4, edit_loss, steps=4, bfloat16=False)
    assert edit_loss(network(planes), edited) < before
    write(trained, [planes], tmp_path / "edits.onnx")
    levels = (planes[0].permute(1, 2, 0) / STEP + ZERO).round().byte().numpy()
    [answer] = networks.session(tmp_path / "edits.onnx").run(None, {"planes": networks.in_squares(levels)})
    assert np.corrcoef(answer.ravel(), trained(planes).detach().ravel())[0, 1] > 0.95


def test_the_stored_trees_learn_from_traits_that_may_be_missing():
    from training.document.screens.train import fit_trees

    traits = np.random.default_rng(0).normal(size=(400, 4)).astype(np.float32)
    traits[::5, 1] = np.nan
    edited = (traits[:, 0] > 1) | np.isnan(traits[:, 1])
    assert np.mean((models.edit_log_odds(traits, fit_trees(traits, edited)) > 0) == edited) > 0.97
