"""Draws a ROC curve, for a terminal or as SVG."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

Points = Sequence[tuple[float, float]]


def as_text(points: Points, width: int = 50, height: int = 10) -> str:
    alarms, caught = zip(*points, strict=True)
    eighths = np.rint(np.interp((np.arange(width) + 0.5) / width, alarms, caught) * height * 8).astype(int)
    labels = {height - 1: "caught 100%", 0: "0%"}
    lines = [
        f"{labels.get(row, ''):>11} │" + "".join(" ▁▂▃▄▅▆▇█"[level] for level in np.clip(eighths - 8 * row, 0, 8))
        for row in reversed(range(height))
    ]
    return "\n".join([*lines, f"{'':>11} └{'─' * width}", f"{'':>13}0%{'false alarms':^{width - 6}}100%"])


def as_svg(points: Points, working: tuple[float, float]) -> str:
    """`working` is the point of the default threshold."""
    ticks = "".join(
        f'<path d="M{4 * t} 0V400M0 {4 * t}H400" stroke="#ddd"/><text x="{4 * t}" y="420">{t}%</text>'
        f'<text x="-24" y="{405 - 4 * t}">{t}%</text>'
        for t in range(0, 101, 20)
    )
    line = " ".join(f"{400 * x:.1f},{400 - 400 * y:.1f}" for x, y in points)
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="-75 -20 500 475" font-family="sans-serif" font-size="13" '
        f'text-anchor="middle"><rect x="-75" y="-20" width="500" height="475" fill="#fff"/>{ticks}'
        '<path d="M0 400L400 0" stroke="#999" stroke-dasharray="4"/>'
        f'<polyline points="{line}" fill="none" stroke="#1d4ed8" stroke-width="2"/>'
        f'<circle cx="{400 * working[0]:.1f}" cy="{400 - 400 * working[1]:.1f}" r="5" fill="#b91c1c"/>'
        '<text x="200" y="445">False alarms (the dot is the default threshold)</text>'
        '<text transform="rotate(-90)" x="-200" y="-55">Forgeries caught</text></svg>\n'
    )
