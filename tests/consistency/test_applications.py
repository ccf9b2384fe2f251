"""Whole invented applications and claims, with their true facts and then as files."""

import pikepdf
import pytest

from tamperlens.testing import analyze_case, check_analyzer
from tamperlens_consistency import Consistency
from tests.consistency.cases import ANALYZER, alarms
from training.applications import write, write_sample
from training.applications.exhibits import as_read
from training.applications.twists import APPLICATION_ODDITIES, CLAIM_ODDITIES, invent

CUES = {
    "inflated pay": "pay",
    "broken balances": "balances",
    "overlap differs": "overlap",
    "year to date": "year-to-date",
    "another's paper": "name",
    "created too early": "created-before",
    "weekdays": "weekdays",
    "borrowed statements": "same-transactions",
    "borrowed account": "same-account",
    "borrowed identity": "same-document",
    "borrowed invoice": "same-document",
    "old photo": "photo-date",
    "distant photo": "photo-place",
    "overclaimed": "claimed-total",
    "invoice counted twice": "claimed-total",
}
ODDITIES = sorted({oddity for group in (*APPLICATION_ODDITIES, *CLAIM_ODDITIES) for oddity in group})
SEEDS = range(9)  # one for each country


@pytest.mark.parametrize("fraud", CUES)
def test_each_fraud_is_caught_for_what_it_is_in_every_country(fraud):
    for seed in SEEDS:
        result = ANALYZER.analyze_case(as_read(invent(seed, fraud, oddities=()), ANALYZER))
        assert set(alarms(result)) == {CUES[fraud]}, seed


@pytest.mark.parametrize("oddity", ODDITIES)
def test_each_honest_oddity_passes_in_every_country(oddity):
    for seed in SEEDS:
        result = ANALYZER.analyze_case(as_read(invent(seed, oddities=(oddity,)), ANALYZER))
        assert not alarms(result), seed
        assert not result.unchecked, seed


def test_the_sample_application_is_caught_from_its_files(tmp_path):
    person = write_sample(tmp_path)
    assert set(alarms(analyze_case(ANALYZER, sorted(tmp_path.iterdir()), person=person))) == {"pay"}


@pytest.mark.parametrize("seed", [1, 3, 7])
def test_an_honest_applications_files_agree_in_each_respect(tmp_path, seed):
    write(invent(seed, oddities=()), tmp_path)
    result = analyze_case(ANALYZER, sorted(tmp_path.glob("*.pdf")))
    assert not alarms(result)
    assert {agreement.cue for agreement in result.agreements} == {"pay", "year-to-date", "balances", "name"}


def test_papers_that_were_merged_into_one_pdf_are_compared_with_each_other(tmp_path):
    write(case := invent(0, "broken balances", oddities=()), tmp_path)
    with pikepdf.new() as merged:
        for path in sorted(tmp_path.glob("statement*.pdf")):
            with pikepdf.open(path) as part:
                merged.pages.extend(part.pages)
        merged.docinfo["/CreationDate"] = merged.docinfo["/ModDate"] = f"D:{case.papers[0].created:%Y%m%d}"
        merged.save(tmp_path / "merged.pdf")
    result = analyze_case(ANALYZER, [tmp_path / "merged.pdf"])
    assert set(alarms(result)) == {"balances"}
    assert result.findings[0].places[0].page < result.findings[0].places[1].page


def test_it_conforms():
    check_analyzer(Consistency())
