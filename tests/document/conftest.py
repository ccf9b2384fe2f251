import pytest

from tamperlens import Page
from tamperlens_document import Document
from training.document.synthetic import Family


@pytest.fixture(scope="session")
def cards():
    """Scanned without loss, so that no earlier JPEG gives an edit away."""
    return Family("id-card", issuer=1, quality=0)


@pytest.fixture(scope="session")
def enrolled_cards(cards):
    return [Page(cards.page(number)) for number in range(10)]


@pytest.fixture(scope="session")
def card_model(enrolled_cards):
    return Document().using().enrol(enrolled_cards)


@pytest.fixture(scope="session")
def receipts():
    return Family("receipt", issuer=1, quality=0)


@pytest.fixture(scope="session")
def certificates():
    return Family("certificate", issuer=1, quality=0)
