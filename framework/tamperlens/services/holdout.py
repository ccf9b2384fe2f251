"""What `train` reports: accuracy on files held out of the fit, beside the two figures that show a shortcut."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from tamperlens.api.errors import WrongCall
from tamperlens.api.roles import PageAnalyzer, Trainable
from tamperlens.services.examples import Examples
from tamperlens.services.header_baseline import header_classifier, header_features

HELD_OUT = 0.3
FEWEST_FILES = 5
RESAVE_QUALITY = 75  # the default of libjpeg, and so of most programs


def hold_out(analyzer: Trainable, settings: Mapping[str, Any], authentic: Examples, forged: Examples) -> dict[str, Any]:
    """Trains on 70% of each class's files, and measures on the rest. An abstention counts as wrong."""
    (authentic_fit, authentic_test), (forged_fit, forged_test) = _split(authentic), _split(forged)
    trained = cast(PageAnalyzer, analyzer.using(analyzer.train(authentic_fit, forged_fit), **settings))
    known = [header_features(page) for pages in (authentic_fit, forged_fit) for page in pages]
    baseline = header_classifier().fit(known, [False] * len(authentic_fit) + [True] * len(forged_fit))
    plain, resaved, headers = zip(
        *(
            (
                trained.analyze(page).verdict,
                trained.analyze(page.resaved(RESAVE_QUALITY)).verdict,
                header_features(page),
            )
            for pages in (authentic_test, forged_test)
            for page in pages
        ),
        strict=True,
    )
    truth = np.array([False] * len(authentic_test) + [True] * len(forged_test))
    by_headers = np.where(baseline.predict(np.array(headers)), "suspicious", "no_traces")
    said = {"as_given": plain, "headers_alone": by_headers, "resaved": resaved}
    return {"pages": len(truth)} | {name: _rates(np.array(verdicts), truth) for name, verdicts in said.items()}


def _split(examples: Examples) -> tuple[Examples, Examples]:
    names = list(dict.fromkeys(name for name, _ in examples.places))
    if len(names) < FEWEST_FILES:
        raise WrongCall(f"Training needs at least {FEWEST_FILES} readable files of each class; one has {len(names)}.")
    held = {names[i] for i in np.random.default_rng(0).permutation(len(names))[: round(HELD_OUT * len(names))]}
    return examples.only(lambda name: name not in held), examples.only(held.__contains__)


def _rates(verdicts: np.ndarray, forged: np.ndarray) -> dict[str, float]:
    flagged = verdicts == "suspicious"
    return {
        "accuracy": float(np.mean(verdicts == np.where(forged, "suspicious", "no_traces"))),
        "caught": float(flagged[forged].mean()),
        "false_alarms": float(flagged[~forged].mean()),
        "abstained": float(np.mean(verdicts == "inconclusive")),
    }
