"""The training loop that all the project's networks share. It resumes from its checkpoint."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

Network = TypeVar("Network", bound=nn.Module)

# The learning rate rises over the first share of the training, and falls to its floor over the last.
WARM_UP_SHARE, COOL_DOWN_SHARE, RATE_FLOOR = 0.02, 0.6, 0.01
CHECKPOINT_SECONDS = 60


def train(
    network: Network,
    batches: Iterable[Sequence[Tensor]],
    loss: Callable[..., Tensor],
    *,
    steps: float = math.inf,
    seconds: float = math.inf,
    checkpoint: Path | None = None,
    optimizers: Sequence[Optimizer] | None = None,
    average: float = 0.99,
    bfloat16: bool = True,
) -> Network:
    """Trains a network, and returns a copy in evaluation mode that holds the moving average of its weights.

    Args:
        network: Takes a batch's first tensor, and returns one tensor.
        batches: `(inputs, *targets)`, on the network's device. They must last until the training ends.
        loss: Called as `loss(outputs, *targets)` in float32. If it returns several terms, their sum is minimised
            and each is reported.
        steps: Stop after this many steps.
        seconds: Stop after this much time on the clock. Both limits count what the checkpoint had done.
        checkpoint: A file that is written every minute, and resumed from if it exists.
        optimizers: Each with its peak learning rate. The default is AdamW at 0.002.
        average: The share of the moving average that each step keeps. With 0 the last weights are returned.
        bfloat16: Whether the forward pass runs in bfloat16.
    """
    if math.isinf(min(steps, seconds)):
        raise ValueError("Give `steps` or `seconds`, or the training would never end.")
    optimizers = optimizers or [torch.optim.AdamW(network.parameters(), 2e-3)]
    peak_rates = [[group["lr"] for group in optimizer.param_groups] for optimizer in optimizers]
    averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(average), use_buffers=True)
    parts: list[Any] = [network, averaged, *optimizers]
    step, spent = _resume(checkpoint, parts) if checkpoint and checkpoint.exists() else (0, 0.0)
    started, last_saved, recent, supply = time.monotonic() - spent, spent, [], iter(batches)
    network.train()
    while (progress := max(step / steps, spent / seconds)) < 1:
        inputs, *targets = next(supply)
        with torch.autocast(inputs.device.type, torch.bfloat16, enabled=bfloat16):
            outputs = network(inputs)
        terms = loss(outputs.float(), *targets).reshape(-1)
        network.zero_grad()
        terms.sum().backward()
        for optimizer, peaks in zip(optimizers, peak_rates, strict=True):
            for group, peak in zip(optimizer.param_groups, peaks, strict=True):
                group["lr"] = peak * rate_at(progress)
            optimizer.step()
        averaged.update_parameters(network)
        recent.append(terms.detach())
        step, spent = step + 1, time.monotonic() - started
        if spent - last_saved >= CHECKPOINT_SECONDS or step >= steps or spent >= seconds:
            if checkpoint:
                _save(checkpoint, step, spent, parts)
            means = " ".join(f"{value:.4f}" for value in torch.stack(recent).mean(0))
            print(f"step {step}, {spent:.0f} s, loss {means}", flush=True)
            last_saved, recent = spent, []
    return averaged.module.eval()  # type: ignore[return-value]


def rate_at(progress: float) -> float:
    """The share of the peak learning rate to use when this share of the training is done."""
    return max(RATE_FLOOR, min(1, progress / WARM_UP_SHARE, (1 - progress) / COOL_DOWN_SHARE))


def _save(checkpoint: Path, step: int, spent: float, parts: Sequence[Any]) -> None:
    unfinished = checkpoint.with_suffix(".part")
    torch.save((step, spent, [part.state_dict() for part in parts]), unfinished)
    unfinished.replace(checkpoint)


def _resume(checkpoint: Path, parts: Sequence[Any]) -> tuple[int, float]:
    step, spent, states = torch.load(checkpoint, weights_only=True)
    for part, state in zip(parts, states, strict=True):
        part.load_state_dict(state)
    return step, spent
