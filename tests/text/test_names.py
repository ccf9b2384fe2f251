import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tamperlens.toolkit.text.names import Likeness, compare_people, holders, is_firm, mentions, names_firm, same_firm

PAIRS = {
    Likeness.SAME: [
        ("Anika Vellacourt", "Ms A. Vellacourt"),
        ("Anika Vellacourt", "VELLACOURT, Anika Rose"),
        ("Anika Vellacourt", "VELLACOURT ANIKA"),
        ("Anika Vellacourt", "VELLACOURT A"),
        ("Anika Vellacourt", "Mrs Vellacourt"),
        ("Anika Rose Vellacourt", "Ms AR Vellacourt"),
        ("Anika Rose Vellacourt", "MS AR VELLACOURT"),
        ("Anika Rose Vellacourt", "MRS ANIKA ROSE VELLAC"),
        ("Anika Vellacourt", "MRS ANIKA ROSE VELLAC"),
        ("Anika Vellacourt", "AN1KA VELLAC0URT"),
        ("Anika Vellacourt", "ANIKAVELLACOURT"),
        ("Anika Vellacourt", "Mr J & Mrs A Vellacourt"),
        ("Anika Vellacourt", "Mr and Mrs Vellacourt"),
        ("Anika Vellacourt", "Anika and Tom Vellacourt"),
        ("Anika Vellacourt", "Tom Reed or Anika Vellacourt"),
        ("Sören Müller", "MUELLER<<SOEREN"),
        ("Jürgen Größer", "Herrn Dr. Jurgen Grosser"),
        ("Sergio Valverde Peña", "D. Sergio Valverde"),
        ("Sergio Valverde", "VALVERDE PENA, SERGIO RAUL"),
        ("Joris van der Meer", "Dhr. J. v.d. Meer"),
        ("Giulia D'Angelo", "Sig.ra DANGELO GIULIA"),
        ("Jean-Luc Lefèvre", "M. J.-L. LEFEVRE"),
        ("William Young", "Bill Young"),
        ("Chris Young", "Christopher Young Jr."),
        ("Venkatesh Iyer", "Shri R. Venkatesh Iyer"),
    ],
    Likeness.OTHER_SURNAME: [
        ("Anika Vellacourt", "Anika Teague"),
        ("Anika Vellacourt", "Mrs A Teague"),
        ("Anika Vellacourt", "TEAGUE ANIKA"),
        ("Anika Rose Vellacourt", "Teague, Anika Rose"),
    ],
    Likeness.UNCLEAR: [("Anna Ivanova", "Анна Иванова"), ("Anika Vellacourt", "Mr"), ("Anika Vellacourt", "Teague")],
    Likeness.RELATIVE: [
        ("Anika Vellacourt", "Tom Vellacourt"),
        ("Anika Vellacourt", "Mr T. Vellacourt"),
        ("Raúl García Peña", "Sergio García Peña"),
    ],
    Likeness.DIFFERENT: [
        ("Elio Marchbanks", "Rosamund Teague"),
        ("J. Smith", "Mary Jones"),
        ("Joris van der Meer", "Femke van der Berg"),
        ("Mr John Reed", "Mr Tom Lane and Ms Ann Webb"),
    ],
}


@pytest.mark.parametrize(("likeness", "one", "other"), [(key, *pair) for key in PAIRS for pair in PAIRS[key]])
def test_two_names_are_as_alike_as_a_clerk_would_say(likeness, one, other):
    assert compare_people(one, other) == compare_people(other, one) == likeness


@settings(derandomize=True, deadline=None)
@given(st.text(max_size=40), st.text("aeo &,.<YM", max_size=20))
def test_any_two_texts_compare_alike_in_either_order(one, other):
    assert compare_people(one, other) == compare_people(other, one)


def test_joint_holders_share_a_surname_that_is_printed_once():
    assert holders("Anika and Tom Vellacourt") == ["Anika Vellacourt", "Tom Vellacourt"]


def test_a_page_mentions_a_person_by_two_names_or_by_an_initial_beside_the_surname():
    assert mentions(["Surname VELLACOURT", "Born 1991", "Given names ANIKA"], "Anika Vellacourt")
    assert mentions(["Second holder: Mrs A Vellacourt"], "Anika Vellacourt")
    assert not mentions(["Tom Vellacourt", "14 Larch Row"], "Anika Vellacourt")


@pytest.mark.parametrize(
    "entry",
    [
        "BGC SALARY HARLOW FREIGHT LTD",
        "HARLOW FREI",
        "HARLOW FREI PAYROLL",
        "NEFT-HARLOWFREIGHTLTD-1",
        "Harlow salary",
        "HARLOW 10/2026",
        "HARLOW OCT",
        "HARLOW FRT",
    ],
)
def test_an_entry_names_an_employer_however_the_bank_cuts_it(entry):
    assert names_firm(entry, "Harlow Freight Ltd")


@pytest.mark.parametrize("entry", ["SALARY HARLOW DENTAL LTD", "Refund Harlow Cafe", "Orwell Freight Ltd", ""])
def test_an_entry_from_another_firm_does_not_name_the_employer(entry):
    assert not names_firm(entry, "Harlow Freight Ltd")


def test_a_firm_is_known_by_its_legal_form_and_compared_without_it():
    assert all(map(is_firm, ["Rossi Trasporti S.p.A.", "Norvia B.V.", "Lindner GmbH & Co. KG"]))
    assert not any(map(is_firm, ["Anika Vellacourt", "Rui de Sá"]))
    assert same_firm("Harlow Freight Limited", "HARLOW FREIGHT")
    assert not same_firm("Harlow Freight Ltd", "Harlow Dental Ltd")
