import pytest

from tests.pdf.statements import ROWS, amount, drawing, pdf_of, text

LINES = [value.replace(",", "") for _, value in ROWS[:-1]]


def invoice_xml(total, lines=LINES, **others):
    amounts = [*(("LineTotal", line) for line in lines), ("GrandTotal", total), *others.items()]
    body = "".join(f"<ram:{name}Amount>{value}</ram:{name}Amount>" for name, value in amounts)
    return f'<rsm:CrossIndustryInvoice xmlns:rsm="urn:a" xmlns:ram="urn:b">{body}</rsm:CrossIndustryInvoice>'


@pytest.mark.parametrize("total", ["149.45", "1077.10"])
def test_an_e_invoice_with_another_total_is_suspicious(screen, total):
    [finding] = screen(pdf_of(drawing(), attached=invoice_xml(total))).findings
    assert (finding.note, finding.values) == (False, {"printed": "849.45", "expected": f"{float(total):,.2f}"})


@pytest.mark.parametrize(
    "attached",
    [
        invoice_xml("849.45"),
        invoice_xml("849.44"),
        invoice_xml("849.43", Rounding="0.02", DuePayable="849.45"),
        invoice_xml("1349.45", TotalPrepaid="500.00", DuePayable="849.45"),
        invoice_xml("1159.45"),
        invoice_xml("149.45", ["7.00"]),
        invoice_xml("NaN"),
        "<a/>",
    ],
    ids=["agrees", "a cent", "rounded", "prepaid", "less a printed sum", "a specimen", "no number", "no invoice"],
)
def test_a_total_that_the_page_explains_raises_no_alarm(screen, attached):
    result = screen(pdf_of(drawing() + text("Share capital", 40, 200) + amount("25,000.00", 200), attached=attached))
    assert (result.verdict, result.unchecked) == ("no_traces", [])


def test_a_changed_amount_due_is_found_after_a_prepayment(screen):
    attached = invoice_xml("649.45", TotalPrepaid="500.00", DuePayable="149.45")
    assert screen(pdf_of(drawing(), attached=attached)).verdict == "suspicious"


def test_a_damaged_e_invoice_is_unchecked(screen):
    [reason] = screen(pdf_of(drawing(), attached="<a")).unchecked
    assert "is damaged" in reason


def test_an_e_invoice_is_found_behind_annexes_and_under_any_name(screen):
    def attach(pdf, _):
        for number in range(12):
            pdf.attachments[f"annex {number}.xml"] = b"<terms/>"
        pdf.attachments["zz"] = invoice_xml("149.45").encode()

    assert screen(pdf_of(drawing(), then=attach)).verdict == "suspicious"


@pytest.mark.parametrize(("total", "verdict"), [("849.45", "no_traces"), ("1077.10", "suspicious")])
def test_the_e_invoice_of_a_long_file_is_compared(screen, total, verdict):
    def lengthen(pdf, _):
        for _ in range(150):
            pdf.add_blank_page()

    assert screen(pdf_of(drawing(), attached=invoice_xml(total), then=lengthen)).verdict == verdict
