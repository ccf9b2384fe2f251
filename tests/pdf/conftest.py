import pytest

from tamperlens_pdf import Pdf
from tests.formats.pictures import pages_of


@pytest.fixture
def screen(tmp_path):
    """Gives the result for a file's first picture."""

    def screened(content, model=None, claimed=False):
        page = pages_of(tmp_path, content)[0]
        page.family_claimed = claimed
        return Pdf().using(model).analyze(page)

    return screened
