import re

import pytest

from tamperlens.toolkit import accuracy

MEASURED = ["splicing", "document", "colour-svm", "pdf", "content", "provenance", "reuse", "consistency"]


@pytest.mark.parametrize("analyzer", MEASURED)
def test_reports_get_each_analyzers_rates_from_the_manual(analyzer):
    *rates, _ = accuracy.error_rates(analyzer).split(" flagged. ")
    assert len(rates) >= 2
    assert all(re.fullmatch(r"[A-Z][^|`]+: \d+ of \d+", rate) for rate in rates), rates
