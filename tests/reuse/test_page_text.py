import pytest

from tamperlens.toolkit.words import Strip, Word
from tamperlens_reuse import page_text


def words(text):
    return [Word(word, Strip(10.0 * place, 0, 9, 9)) for place, word in enumerate(text.split())]


@pytest.mark.parametrize(
    ("text", "has_figures"),
    [
        ("Total 1.469,45", True),
        ("合計 ¥1200", True),
        ("Date of birth 14 MAR 1984", True),
        ("Seen on 2025-03-14 with a sprained wrist", True),
        ("Invoice 12.00 8.50 20.50 Terms and conditions of the warranty apply", True),
        ("Claim form Name: Date: Tel 0800 123456 VAT 19.00%", False),
        ("Claim form Rev. 01/02/2024 Name: Date:", False),
        ("Terms and conditions 01/01/2025 We shall charge a fee of 25.00", False),
        ("Issued 01/01/2025 " + "lorem ipsum " * 200, False),
    ],
)
def test_a_page_is_particular_if_it_has_an_amount_or_a_date_and_is_not_small_print(text, has_figures):
    assert page_text.has_figures(words(text)) == has_figures


def test_a_number_has_one_code_however_it_is_punctuated():
    assert (
        page_text.numbers(words("RM1,469.45 x 2"))[0].tolist()
        == page_text.numbers(words("1.469,45€"))[0].tolist()
        != []
    )


@pytest.mark.parametrize(
    ("other", "contradicts"),
    [
        ("Invoice 2041 of 14/03/2025 12.00 8.50 20.50 RECEIVED 17/03/2025", False),
        ("Invoice 2041 of 14/03/2025 12.00 8.50 920.50", False),
        ("Invoice 2041 of 14/04/2025 12.00 8.50 20.50", True),
        ("Invoice 2041 of 14/03/2025 13.00 9.50 22.50", True),
    ],
)
def test_a_pdfs_own_text_rules_out_another_invoice_but_not_a_stamp_or_an_edit(other, contradicts):
    one = page_text.signature(words("Invoice 2041 of 14/03/2025 12.00 8.50 20.50"))
    assert page_text.contradict(one, page_text.signature(words(other))) == contradicts
