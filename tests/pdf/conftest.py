import pytest

from tamperlens import read
from tamperlens_pdf import Pdf


@pytest.fixture
def first_page(tmp_path):
    def page_of(content):
        (path := tmp_path / "file").write_bytes(content)
        return next(read(path))

    return page_of


@pytest.fixture
def screen(first_page):
    """Gives the result for a file's first picture."""

    def screened(content, model=None, claimed=False):
        page = first_page(content)
        page.family_claimed = claimed
        return Pdf().using(model).analyze(page)

    return screened
