"""The ways in which a picture is handed in a second time.

Each takes RGB pixels and a random generator, and gives the copy and the 3×3 matrix that carries pixels onto it.
"""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np

Copy = tuple[np.ndarray, np.ndarray]
Disguise = Callable[[np.ndarray, np.random.Generator], Copy]

_WHITE = (255, 255, 255)


def saved(rgb: np.ndarray, quality: int) -> np.ndarray:
    data = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(quality)])[1]
    return cv2.imdecode(data, cv2.IMREAD_COLOR_RGB)  # type: ignore[return-value]


def resaved(rgb: np.ndarray, rng: np.random.Generator) -> Copy:
    return saved(rgb, rng.integers(35, 70)), np.eye(3)


def shrunk(rgb: np.ndarray, rng: np.random.Generator) -> Copy:
    return _resized(rgb, rng.uniform(0.35, 0.6))


def cropped(rgb: np.ndarray, rng: np.random.Generator) -> Copy:
    """Keeps half of the area, in any shape and place."""
    across = rng.uniform(0.5, 1)
    width, height = round(rgb.shape[1] * across), round(rgb.shape[0] * 0.5 / across)
    x, y = rng.integers(rgb.shape[1] - width + 1), rng.integers(rgb.shape[0] - height + 1)
    return rgb[y : y + height, x : x + width], _shift(-x, -y)


def tilted(rgb: np.ndarray, rng: np.random.Generator) -> Copy:
    height, width = rgb.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(2, 15) * rng.choice([-1, 1]), 1)
    fill = _WHITE if rng.random() < 0.5 else (0, 0, 0)
    return cv2.warpAffine(rgb, turn, (width, height), borderValue=fill), np.vstack([turn, [0, 0, 1]])


def toned(rgb: np.ndarray, rng: np.random.Generator) -> Copy:
    levels = np.linspace(0, 1, 256)[:, None] ** rng.choice([rng.uniform(0.6, 0.85), rng.uniform(1.2, 1.6)])
    levels = ((levels - 0.5) * rng.uniform(0.75, 1.25) + 0.5) * rng.uniform(0.88, 1.12, 3)
    copy = cv2.LUT(rgb, np.clip(255 * levels, 0, 255).astype(np.uint8)[None])
    if rng.random() < 0.25:
        copy = cv2.cvtColor(cv2.cvtColor(copy, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return copy, np.eye(3)


def mirrored(rgb: np.ndarray, rng: np.random.Generator) -> Copy:
    return cv2.flip(rgb, 1), np.array([[-1.0, 0, rgb.shape[1] - 1], [0, 1, 0], [0, 0, 1]])


def screenshot(rgb: np.ndarray, rng: np.random.Generator) -> Copy:
    """Shows the picture in an app, between bars of text, on a phone or a desktop."""
    width, height = (1080, 2200) if rng.random() < 0.6 else (1920, 1080)
    back, ink = (250, 30) if rng.random() < 0.5 else (16, 235)
    screen = np.full((height, width, 3), back, np.uint8)
    cv2.rectangle(screen, (0, 0), (width, 90), rng.integers(30, 200, 3).tolist(), -1)
    cv2.putText(
        screen, f"{rng.integers(24)}:{rng.integers(10, 60)}   Gallery", (30, 62), 0, 1.4, _WHITE, 3, cv2.LINE_AA
    )
    cv2.putText(
        screen, "Share     Edit     Favourite     Delete", (60, height - 35), 0, 1.3, (ink,) * 3, 2, cv2.LINE_AA
    )
    picture, matrix = _resized(rgb, rng.uniform(0.75, 1) * min(width / rgb.shape[1], (height - 200) / rgb.shape[0]))
    x, y = (width - picture.shape[1]) // 2, (height - picture.shape[0]) // 2
    screen[y : y + picture.shape[0], x : x + picture.shape[1]] = picture
    return screen, _shift(x, y) @ matrix


def photographed(rgb: np.ndarray, rng: np.random.Generator) -> Copy:
    """Simulates a photograph of the sheet on a desk: perspective, a slight curl, uneven light, blur and noise.

    The matrix leaves out the curl.
    """
    height, width = rgb.shape[:2]
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    size = (rng.uniform(0.85, 1.1) * 1.25 * corners[2]).astype(int)
    placed = (size * (0.1 + 0.8 * corners / corners[2] + rng.uniform(-0.045, 0.045, (4, 2)))).astype(np.float32)
    matrix = cv2.getPerspectiveTransform(corners, placed)
    curl = cv2.resize(
        rng.normal(0, 0.002 * min(width, height), (4, 4, 2)).astype(np.float32), (width, height), None, 0, 0, 2
    )
    curled = cv2.remap(rgb, curl, None, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP, None, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    shot = cv2.warpPerspective(curled, matrix, size.tolist(), borderValue=rng.integers(40, 160, 3).tolist())
    light = cv2.resize(rng.uniform(0.7, 1, (3, 3)).astype(np.float32), size.tolist(), interpolation=cv2.INTER_CUBIC)
    noise = 3 * rng.standard_normal(light.shape, np.float32)
    shot = cv2.GaussianBlur(shot, (0, 0), rng.uniform(0.6, 1.1)) * light[..., None] + noise[..., None]
    return np.clip(shot, 0, 255).astype(np.uint8), matrix


def combined(rgb: np.ndarray, rng: np.random.Generator) -> Copy:
    """Three disguises at once."""
    steps = (cropped, tilted, toned, mirrored, shrunk)
    matrix = np.eye(3)
    for step in sorted(rng.choice(len(steps), 3, replace=False)):
        rgb, further = steps[step](rgb, rng)
        matrix = further @ matrix
    return rgb, matrix


DISGUISES: dict[str, Disguise] = {
    disguise.__name__: disguise
    for disguise in (resaved, shrunk, cropped, tilted, toned, mirrored, screenshot, photographed, combined)
}


def disguised(name: str, rgb: np.ndarray, rng: np.random.Generator) -> Copy:
    """One of `DISGUISES`, and then an ordinary save as a JPEG."""
    copy, matrix = DISGUISES[name](rgb, rng)
    return saved(copy, rng.integers(70, 93)), matrix


def _resized(rgb: np.ndarray, factor: float) -> Copy:
    copy = cv2.resize(rgb, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC)
    return copy, _shift(factor / 2 - 0.5, factor / 2 - 0.5) @ np.diag([factor, factor, 1])


def _shift(x: float, y: float) -> np.ndarray:
    return np.array([[1.0, 0, x], [0, 1, y], [0, 0, 1]])
