import itertools

import pytest

torch = pytest.importorskip("torch")

from training.loop import train  # noqa: E402
from training.optimizers import muon  # noqa: E402


def network():
    torch.manual_seed(0)
    layers = torch.nn.Sequential(torch.nn.Conv2d(3, 8, 3, padding=1), torch.nn.ReLU(), torch.nn.Conv2d(8, 1, 1))
    return layers.to(memory_format=torch.channels_last)


def example():
    pictures = torch.randn(8, 3, 8, 8, generator=torch.Generator().manual_seed(1))
    return pictures, pictures[:, :1].abs()


def run(model, batches, **options):
    options |= {"optimizers": muon(model.parameters(), 0.03), "average": 0.5, "bfloat16": False}
    return train(model, batches, torch.nn.functional.mse_loss, **options)


def test_training_lowers_the_loss():
    pictures, truth = example()
    before = (network()(pictures) - truth).square().mean()
    trained = run(network(), itertools.repeat((pictures, truth)), steps=80)
    assert (trained(pictures) - truth).square().mean() < before / 10
    assert not trained.training


def test_an_interrupted_training_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr("training.loop.CHECKPOINT_SECONDS", 0)
    whole = run(network(), [example()] * 10, steps=10)
    with pytest.raises(StopIteration):
        run(network(), [example()] * 4, steps=10, checkpoint=tmp_path / "state")
    resumed = run(network(), [example()] * 6, steps=10, checkpoint=tmp_path / "state")
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict())


def test_training_without_an_end_is_refused():
    with pytest.raises(ValueError, match="never end"):
        run(network(), [])
