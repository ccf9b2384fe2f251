import pytest

from tests.consistency.cases import APPLICANT, alarms, asked, exhibit, judge, payslip, statement
from tests.consistency.test_statements import SPENDING


def bill(person, **facts):
    return exhibit("invoice", person=person, **{"issuer": "Brightwatt Energy", "date": "2026-12-03"} | facts)


def test_a_bill_in_a_strangers_name_is_shown_beside_the_applicants():
    card, theirs = exhibit("identity", person="ANIKA VELLACOURT"), bill("Rosamund Teague")
    (finding,) = judge(theirs, payslip(9), card).findings
    assert finding.summary == (
        "The bill of 3 December 2026 is in the name of “Rosamund Teague”, but the identity document names"
        " “ANIKA VELLACOURT”."
    )
    assert [place.exhibit for place in finding.places] == [theirs, card]
    assert not judge(theirs, payslip(9), card, party=False).findings


def test_papers_that_agree_with_each_other_must_also_be_the_declared_persons():
    assert alarms(judge(payslip(9), party=False, person="Elio Marchbanks")) == ["name"]


def test_a_changed_surname_is_a_note():
    result = judge(payslip(9), exhibit("identity", person="Anika Teague"), person=APPLICANT)
    assert not alarms(result)
    assert asked(result) == ["proof of the change of name"]


@pytest.mark.parametrize(
    "papers",
    [
        [statement(9, person=["Tom Reed", APPLICANT]), bill("Mr T Reed")],
        [bill("Tom Vellacourt")],
        [bill("Oakfield Lets Ltd")],
        [bill("Larch Row", printed="Ms A Vellacourt")],
        [exhibit("identity", person="ANIKA ROSE VELLACOURT"), payslip(9, person="Rose Vellacourt")],
        [exhibit("receipt", person="Tom Reed")],
    ],
    ids=["joint holder's bill", "relative's bill", "firm's bill", "misread", "middle name", "cashier"],
)
def test_another_name_may_be_honest(papers):
    assert not alarms(judge(*papers, person=APPLICANT))


def test_a_transfer_from_the_applicant_does_not_make_a_statement_hers():
    theirs = statement(9, (3, f"Transfer {APPLICANT}", "20.15"), person="Tom Vellacourt")
    assert alarms(judge(theirs, person=APPLICANT)) == ["name"]


@pytest.mark.parametrize(
    ("theirs", "ours", "cue"),
    [
        (statement(9, *SPENDING, person="Tom Reed", account="77001234"), statement(9, *SPENDING), "same-transactions"),
        (statement(9, *SPENDING, person="Tom Reed", account="7701"), statement(10, *SPENDING), "same-transactions"),
        (statement(9, *SPENDING, person="Mr A Reed"), statement(9, *SPENDING), "same-transactions"),
        (statement(4, person="Tom Reed"), statement(9), "same-account"),
        (bill("Tom Reed", account="72881304"), bill(APPLICANT, account="72881304"), "same-account"),
        (bill("Tom Reed", number="F-20417"), bill(APPLICANT, number="F-20417"), "same-document"),
        (
            exhibit("identity", person="Tom Reed", number="D40318827"),
            exhibit("identity", person=APPLICANT, number="D4O318827"),
            "same-document",
        ),
    ],
)
def test_what_another_party_handed_in_is_found_and_not_quoted(theirs, ours, cue):
    (finding,) = judge(ours, earlier=[theirs]).findings
    assert (finding.cue, finding.note) == (cue, False)
    assert [place.exhibit for place in finding.places] == [ours, theirs]
    assert "Reed" not in repr((finding.summary, finding.values, finding.ask))


@pytest.mark.parametrize(
    "theirs",
    [
        statement(9, *SPENDING, person="Ms A Vellacourt"),
        statement(9, *SPENDING, person=["Tom Reed", APPLICANT]),
        statement(9, *SPENDING, person="Tom Reed", printed="Joint account"),
        statement(9, *SPENDING[:3], person="Tom Reed", account="77001234"),
        statement(4, person="Tom Reed", issuer="Kestrel Savings"),
    ],
    ids=["the same person", "joint holders", "addressed to each holder", "the same tariffs", "another bank's number"],
)
def test_another_case_may_honestly_share_much(theirs):
    assert not alarms(judge(statement(9, *SPENDING), earlier=[theirs]))
