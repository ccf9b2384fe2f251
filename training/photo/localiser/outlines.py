"""Outlines the objects in photographs with a segmentation model, so that splices can follow real contours."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional
from transformers import Sam2Config, Sam2Model

from training.photo.sources import read

SEGMENTER = "facebook/sam2.1-hiera-tiny"
IMAGENET_MEAN, IMAGENET_DEVIATION = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)
# Half the side that the model was trained at: four times as quick, and still fine enough for small photographs.
SIDE = 512
# Where it is asked for an object, as shares of the sides. Photographers put their subject near the middle.
PROMPTS = ((0.5, 0.5), (0.35, 0.35), (0.65, 0.35), (0.35, 0.65), (0.65, 0.65), (0.15, 0.5), (0.85, 0.5), (0.5, 0.15))
LEAST_QUALITY, LEAST_STABILITY = 0.7, 0.88
SMALLEST_SHARE, LARGEST_SHARE = 0.008, 0.6


def outline(photos: Sequence[Path], folder: Path) -> None:
    """Writes `<stem>.png` for each photograph, with one grey level per object."""
    config = Sam2Config.from_pretrained(SEGMENTER)
    config.prompt_encoder_config.image_size = SIDE
    config.vision_config.backbone_feature_sizes = [[SIDE // stride] * 2 for stride in (4, 8, 16)]
    model = Sam2Model.from_pretrained(SEGMENTER, config=config, dtype=torch.bfloat16).eval()
    folder.mkdir(exist_ok=True)
    for path in photos:
        cv2.imwrite(str(folder / f"{path.stem}.png"), _objects(model, read(path)))


@torch.inference_mode()
def _objects(model: Sam2Model, rgb: np.ndarray) -> np.ndarray:
    square = (cv2.resize(rgb, (SIDE, SIDE), interpolation=cv2.INTER_AREA) - IMAGENET_MEAN) / IMAGENET_DEVIATION
    points = torch.tensor(PROMPTS)[None, :, None] * SIDE
    answer = model(pixel_values=torch.from_numpy(square).permute(2, 0, 1)[None].bfloat16(), input_points=points)
    logits, quality = answer.pred_masks.flatten(0, 2).float(), answer.iou_scores.flatten()
    shares = (logits > 0).float().mean((1, 2))
    stability = (logits > 1).sum((1, 2)) / (logits > -1).sum((1, 2))
    sound = (quality > LEAST_QUALITY) & (stability > LEAST_STABILITY)
    sound &= (shares > SMALLEST_SHARE) & (shares < LARGEST_SHARE)
    labels = np.zeros(rgb.shape[:2], np.uint8)
    # The largest first, so that a whole animal is kept rather than its ear.
    for label, index in enumerate(sorted(sound.nonzero()[:, 0].tolist(), key=lambda index: -shares[index]), 1):
        mask = functional.interpolate(logits[index][None, None], labels.shape, mode="bicubic")[0, 0].numpy() > 0
        if np.mean(labels[mask] > 0) < 0.1:
            labels[mask & (labels == 0)] = label
    return labels
