"""Rebuilds patches with the autoencoders of published diffusion models, whose decoders draw every generated pixel."""

from __future__ import annotations

import numpy as np
import torch
from diffusers import AutoencoderKL
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

AUTOENCODERS = {"sd": "stabilityai/sd-vae-ft-mse", "sdxl": "stabilityai/sdxl-vae", "ema": "stabilityai/sd-vae-ft-ema"}
BATCH = 2
# The share of patches whose latent code is disturbed, so that the decoder invents texture as it does in a fill.
# SDXL's decoder answers a disturbed code with garish patterns.
INVENTED_SHARES = {"sd": 0.25, "sdxl": 0.0, "ema": 0.35}


@torch.inference_mode()
def rebuild(rng: Generator, name: str, patches: np.ndarray) -> np.ndarray:
    """The N×H×W×3 `uint8` patches after encoding and decoding by one of `AUTOENCODERS`."""
    model = AutoencoderKL.from_pretrained(AUTOENCODERS[name]).to(torch.bfloat16).to(memory_format=torch.channels_last)
    rebuilt = []
    for batch in torch.from_numpy(np.array(patches)).split(BATCH):
        latents = model.encode((batch.permute(0, 3, 1, 2) / 127.5 - 1).bfloat16()).latent_dist.mode()
        if rng.random() < INVENTED_SHARES[name]:
            latents = _disturbed(rng, latents.float()).bfloat16()
        pixels = model.decode(latents).sample.float()
        rebuilt.append(((pixels + 1) * 127.5).round().clamp(0, 255).byte().permute(0, 2, 3, 1))
    return torch.cat(rebuilt).numpy()


def _disturbed(rng: Generator, latents: Tensor) -> Tensor:
    """Keeps the coarse layout, and mixes the finer detail with that of a neighbouring place."""
    coarse = functional.avg_pool2d(latents, 3, 1, 1, count_include_pad=False)
    detail, kept = latents - coarse, rng.uniform(0.4, 0.9)
    moved = detail.roll(rng.choice((-2, -1, 1, 2), 2).tolist(), (2, 3))
    return coarse + kept * detail + (1 - kept**2) ** 0.5 * rng.uniform(0.4, 0.9) * moved
