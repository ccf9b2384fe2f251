"""The one-class SVM, kept as plain arrays so that screening needs neither scikit-learn nor a pickle."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

DEGREE = 3  # LIBSVM's default, which the paper used through WEKA
LEAST_SPREAD = 3.0  # grey levels: scans of one sheet differ by this much
MARGIN = 1.5  # of the boundary beyond the held-out pages; at 1.25 an untouched receipt of the corpus was rejected
MOST_OF_REACH = 0.5  # how far the boundary may lie from the SVM's own towards a black page
SMALLEST_RADIUS = 0.1
STRANGE_TINT = 3.5  # spreads between the colour of a page's paper and that of the likest enrolled paper
FOLDS = 20
_TINTS = 4  # the last features; all others are grey levels
_PAPER_TINT = slice(-_TINTS, -2)

# The features after the blocks', in groups: what they measure, how many they are, and the most spreads that one may
# count for. A dark border or a missing stamp moves a level all the way, and says nothing of paper or ink.
_GROUPS = [
    ("the paper's tone", 2, 40),
    ("the stamp's tone", 3, 2),
    ("the writing's tone", 3, 40),
    ("the paper's colour", 2, 40),
    ("the ink's colour", 2, 40),
]


def _groups(count: int) -> list[tuple[str, int, int]]:
    """The group of each of `count` features."""
    blocks = "the tone of a part of the paper", count - sum(group[1] for group in _GROUPS), 4
    return [group for group in [blocks, *_GROUPS] for _ in range(group[1])]


def _weights(count: int) -> np.ndarray:
    """Each group weighs the same, or the many blocks would drown out the ink."""
    return 1 / np.sqrt([size * (len(_GROUPS) + 1) for _, size, _ in _groups(count)])


def standardised(features: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """In spreads from the centre, weighted."""
    most = np.array([most for _, _, most in _groups(len(centre))])
    return np.clip((features - centre) / spread, -most, most) * _weights(len(centre))


def oddest(arrays: Mapping[str, np.ndarray], features: np.ndarray) -> tuple[int, str]:
    """The feature that is furthest from the family's, and what it measures."""
    apart = np.abs(standardised(features, arrays["centre"], arrays["spread"]))
    among = np.arange(len(apart))[_PAPER_TINT if _strange_tint(arrays, features) >= 1 else slice(None)]
    at = int(among[apart[among].argmax()])
    return at, _groups(len(features))[at][0]


def _kernel(name: str, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Between rows of standardised features.

    A one-class SVM parts its examples from the origin, so with a linear or polynomial kernel it would accept any page
    lighter than the family. Rows are therefore lifted onto a sphere, where that plane cuts off a cap around them.
    """
    ones, others = ones / 8, others / 8
    if name == "rbf":
        return np.exp(-4 * np.square(ones[:, None] - others).sum(2))
    lengths = [np.sqrt(1 + np.square(rows).sum(1)) for rows in (ones, others)]
    cosine = (1 + ones @ others.T) / np.outer(*lengths)
    return cosine if name == "linear" else cosine**DEGREE


def solve(features: np.ndarray, kernel: str, nu: float) -> dict[str, np.ndarray]:
    """The SVM of these pages. Its `radius` is that of its own boundary, as a `distance`."""
    from sklearn.svm import OneClassSVM

    centre = np.median(features, axis=0)
    spread = np.hypot(np.quantile(np.abs(features - centre), 0.8, axis=0) / 1.28, LEAST_SPREAD)
    rows = standardised(features, centre, spread)
    machine = OneClassSVM(kernel="precomputed", nu=nu, tol=1e-7).fit(_kernel(kernel, rows, rows))
    total = machine.dual_coef_.sum()
    support, weights = rows[machine.support_], machine.dual_coef_[0] / total
    length = weights @ _kernel(kernel, support, support) @ weights
    radius = np.sqrt(max(0, 1 + length - 2 * machine.offset_[0] / total))
    return {"centre": centre, "spread": spread, "support": support, "weights": weights, "radius": np.array(radius)}


def _distances(arrays: Mapping[str, np.ndarray], kernel: str, rows: np.ndarray) -> np.ndarray:
    support, weights = arrays["support"], arrays["weights"]
    length = weights @ _kernel(kernel, support, support) @ weights
    return np.sqrt(np.maximum(0, 1 + length - 2 * _kernel(kernel, rows, support) @ weights))


def distance(arrays: Mapping[str, np.ndarray], kernel: str, features: np.ndarray) -> float:
    """A page's distance from the middle of the family, in the kernel's space. It falls as the decision value rises."""
    return float(_distances(arrays, kernel, standardised(features, arrays["centre"], arrays["spread"])[None])[0])


def _radius(arrays: Mapping[str, np.ndarray], kernel: str) -> float:
    """The stored radius, limited to what the kernel can reach.

    Distances in the kernel's space level off, so a margin around a mixed family could enclose every possible page.
    """
    black = np.concatenate([np.zeros(len(arrays["centre"]) - _TINTS), arrays["centre"][-_TINTS:]])
    own = _distances(arrays, kernel, arrays["support"]).min()
    limit = own + MOST_OF_REACH * max(0, distance(arrays, kernel, black) - own)
    return float(min(arrays["radius"], max(limit, SMALLEST_RADIUS)))


def _strange_tint(arrays: Mapping[str, np.ndarray], features: np.ndarray) -> float:
    """1 where the paper's colour is too far from any that the family has.

    The boundary is round, so a family that varies much in brightness would otherwise accept any colour too.
    """
    centre, spread = arrays["centre"], arrays["spread"]
    known = np.vstack([arrays["support"], np.zeros_like(centre)]) / _weights(len(centre))
    return float(np.hypot(*(known - (features - centre) / spread)[:, _PAPER_TINT].T).min() / STRANGE_TINT)


def score(arrays: Mapping[str, np.ndarray], kernel: str, features: np.ndarray) -> float:
    """From 0 to 1, and 0.5 on the boundary."""
    beyond = max(distance(arrays, kernel, features) / _radius(arrays, kernel), _strange_tint(arrays, features)) ** 4
    return float(beyond / (1 + beyond))


def fit(features: np.ndarray, kernel: str, nu: float) -> tuple[dict[str, np.ndarray], list[int]]:
    """The SVM with its boundary set by pages held out of the fit, and those of them that it would reject.

    Twenty pages in forty dimensions nearly all lie on the SVM's own boundary, and a new page falls outside it.
    """
    folds = np.arange(len(features)) % FOLDS
    held_out = np.zeros(len(features))
    for fold in np.unique(folds):
        rest = solve(features[folds != fold], kernel, nu)
        held_out[folds == fold] = [distance(rest, kernel, row) for row in features[folds == fold]]
    arrays = solve(features, kernel, nu)
    arrays["radius"] = np.array(max(MARGIN * np.quantile(held_out, 1 - nu), SMALLEST_RADIUS))
    return arrays, np.flatnonzero(held_out > _radius(arrays, kernel)).tolist()
