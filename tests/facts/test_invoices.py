import pytest

from tests.facts.typed import says

HEAD = """
Bramble Repairs Ltd                          INVOICE
3 Dock Road, Hull HU1 2AB

Bill to:                   Order number      PO-5521
Priya Normar               Invoice number    INV-2026/0042
18 Falselow Road           Due date          17/04/2026
Leeds LS6 2QT              Invoice date      03/04/2026

Description        Qty       Price        Total
Labour               2       40.00        80.00
Parts                1       20.00        20.00

"""


def test_an_invoices_fields_are_not_taken_for_their_neighbours():
    says(
        HEAD + "Total   £100.00\n\nPay to Kestrel Bank, sort code 40-11-22\nAccount number 51234567",
        type="invoice",
        issuer="Bramble Repairs Ltd",
        person="Priya Normar",
        address="18 Falselow Road, Leeds LS6 2QT",
        number="INV-2026/0042",
        date="2026-04-03",
        currency="GBP",
        account=None,
    )


@pytest.mark.parametrize(
    ("ending", "total"),
    [
        ("Net total  100.00|VAT 20%  20.00|Total  120.00", "120.00"),
        ("Total  100.00|VAT 20%  20.00|Amount  120.00|Thank you", "120.00"),
        ("Total  120.00|Deposit paid  50.00|Balance due  70.00", "120.00"),
        ("Total  120.00|Paid by card  -120.00|Amount due  0.00", "120.00"),
        ("Total  100.00|Discount  -10.00|Total to pay  90.00", "90.00"),
        ("Subtotal  100.00|VAT  20.00|Total  920.00", "920.00"),
        ("Total HT  100.00|Total TVA  20.00|Total TTC  120.00|Acompte  20.00|Net à payer  100.00", "120.00"),
        ("Summe netto  100.00|zzgl. 19% MwSt.  19.00|Summe brutto  119.00", "119.00"),
        ("Imponibile  100.00|IVA  22.00|Totale documento  122.00", "122.00"),
        ("Totaal excl. btw  100.00|Btw  21.00|Totaal incl. btw  121.00", "121.00"),
        ("         Net      VAT     Gross|Total  100.00    20.00    120.00", "120.00"),
        ("Subtotal     Tax       Total due|100.00       8.00      108.00", "108.00"),
        ("Total  -100.00", "-100.00"),
        ("Subtotal  100.00", None),
    ],
)
def test_the_total_is_with_tax_and_before_payments(ending, total):
    says(HEAD + ending.replace("|", "\n"), total=total)


def test_a_bill_gives_its_period_and_the_customers_number():
    says(
        """
Stadtwerke Oberfeld GmbH

Herrn                                  Kundennummer: 4471920
Jonas Weidner                          Rechnungsnr./-datum: 90033 / 12.01.2026
Am Hang 7
12345 Oberfeld

Ihre Stromrechnung für den Zeitraum 01.01.2025 bis 31.12.2025
Nettobetrag                 800,00 €
Umsatzsteuer 19 %           152,00 €
Rechnungsbetrag             952,00 €
Geleistete Abschläge       -900,00 €
Zu zahlen                    52,00 €
IBAN DE89 3704 0044 0532 0130 00
""",
        type="invoice",
        person="Jonas Weidner",
        account=["4471920"],
        number="90033",
        date="2026-01-12",
        period_start="2025-01-01",
        total="952.00",
    )


RECEIPT = """
CORNER MART SDN BHD
TAX INVOICE
Receipt #: CS0042
09/02/2026 08:32  Cashier: 4
Soap              4.50
Rice             17.48
{total}
CASH             50.00
CHANGE           28.00
GST Summary   Amount    Tax
Total          20.74   1.24
"""


@pytest.mark.parametrize(
    "total",
    [
        "Total Qty         2\nTotal            21.98\nRounding          0.02\nTotal            22.00",
        "T0TAL            22.00",
        "Totel Amt Psysble  22.00",
        "XQZW             22.00",
    ],
)
def test_a_receipts_total_is_what_the_cash_and_change_leave(total):
    says(RECEIPT.format(total=total), 0.9, type="receipt", total="22.00", date="2026-02-09", number="CS0042")


@pytest.mark.parametrize(("place", "date"), [("Dayton, OH 45402", "2026-03-04"), ("Hull HU1 2AB", "2026-04-03")])
def test_the_country_decides_the_order_of_day_and_month(place, date):
    says(f"Invoice no. 12\n3 Dock Road\n{place}\nDate: 03/04/2026\nTotal due   10.00", date=date)


def test_a_letter_is_of_no_known_type_and_gives_nothing():
    says(
        "Ann Lee\n3 Dock Road\nHull HU1 2AB\n\nDear Ann,\nSee you on 3 May 2026.", type="other", person=None, date=None
    )


@pytest.mark.parametrize(
    ("fields", "number"),
    [
        ("Rechnungs.-Nr. HA007 - 123123 - 37816396", "HA007 - 123123 - 37816396"),
        ("Handelsrechnung (380) Nr. 471102 vom 03.04.2026", "471102"),
        ("Facture FA-2026-0010 du 3 avril 2026", "FA-2026-0010"),
        ("Order no. 340", "340"),
        ("Order no. 340\nInvoice no. 7", "7"),
        ("Invoice number\n112 East Washington Street", None),
        ("USt-Id-Nr. DE123456789", None),
    ],
)
def test_an_invoices_number(fields, number):
    says(f"INVOICE\n\n{fields}\n\nDate 03/04/2026\nTotal due   10.00", number=number, date="2026-04-03")


def test_a_hotels_bill_is_no_statement():
    says(
        """
Harbour Hotel          Room No.    17
                       Arrival     28/11/2026
                       Departure   30/11/2026
Date          Description        Charges     Credits      Balance
28/11/2026    Night               185.00                   185.00
29/11/2026    Night               185.00                   370.00
30/11/2026    Mastercard                      370.00         0.00
Total                             370.00      370.00
Balance                                                      0.00
""",
        type="invoice",
        total="370.00",
        entries=[],
    )
