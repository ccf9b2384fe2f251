from dataclasses import replace

import numpy as np
import pytest

from tamperlens import Model, Page
from tamperlens.config.plans import ModelFiles
from tamperlens.routing.families import Families
from tamperlens_document import Document
from tamperlens_document.family import Family
from tamperlens_document.landmarks import landmarks_of
from training.document import synthetic


@pytest.fixture(scope="module")
def others(card_model):
    """Other issuers' cards, in the same font."""
    like = replace(Family.from_model(card_model), originals=None)
    pages = {f"issuer {issuer}": Page(synthetic.Family("id-card", issuer).digital(0)) for issuer in range(2, 14)}
    return {name: replace(like, references=[landmarks_of(page)]).to_model({}) for name, page in pages.items()}


def families_of(models, loaded):
    def ready(_, files):
        loaded.append(files)
        return Document().using(models[files.hash])

    files = {("document", name): ModelFiles(name, "personal") for name in models}
    return Families({"document": Document().using()}, files, ready, lambda name: models[name].to_bytes())


@pytest.mark.parametrize("turns", [0, 1])
@pytest.mark.parametrize("stored_sketch", [True, False], ids=["enrolled by this version", "enrolled by version 1.0"])
def test_a_page_finds_its_family_among_many_and_few_models_are_loaded(card_model, others, cards, stored_sketch, turns):
    arrays = {name: array for name, array in card_model.arrays.items() if stored_sketch or name != "sketch"}
    loaded = []
    families = families_of(others | {"own": Model(arrays, card_model.card)}, loaded)
    assert families.best(Page(np.rot90(cards.page(20), turns)), any_kind=True) == "own"
    assert len(loaded) <= 6
    assert not any(files.personal for files in loaded)


def test_a_stranger_and_a_blank_page_belong_to_no_family(others, receipts):
    families = families_of(others, [])
    assert families.best(Page(receipts.page(0)), any_kind=True) is None
    assert families.best(Page(np.full((300, 300, 3), 255, np.uint8)), any_kind=True) is None


def test_a_family_without_a_template_is_passed_over(card_model, others, cards):
    empty = replace(Family.from_model(card_model), references=[]).to_model({})
    assert families_of({"empty": empty, **others, "own": card_model}, []).best(Page(cards.page(20)), True) == "own"
