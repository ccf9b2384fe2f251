import tomllib
from importlib.resources import files

import pytest

from tamperlens.toolkit.facts.vocabulary import label_of


@pytest.mark.parametrize(
    "text",
    [
        "Balance b/f",
        "Anfangssaldo",
        "Solde précédent",
        "SALDO INICIAL",
        "Beginsaldo",
        "Saldo iniziale",
        "Openingbalance",
    ],
)
def test_a_label_means_what_its_words_and_their_parts_mean(text):
    label = label_of(text)
    assert {"balance", "opening"} <= label.meanings
    assert not label.unknown and not label.has("closing")


def test_a_wrong_letter_is_forgiven_only_to_ocr():
    assert label_of("Totel", misread=True).has("total")
    assert not label_of("Totel").has("total")


def test_in_before_a_currency_is_no_credit():
    assert label_of("Amount in").has("credit")
    assert not label_of("Betrag in EUR").has("credit")


def test_every_language_uses_the_meanings_that_english_has():
    tables = {
        it.name: tomllib.loads(it.read_text("utf-8"))
        for it in (files("tamperlens.toolkit.facts") / "languages").iterdir()
    }
    assert len(tables) >= 7
    assert all(table.keys() <= tables["en.toml"].keys() for table in tables.values())
