from decimal import Decimal
from random import Random

import pytest

from tests.facts.typed import read, says


def test_a_date_on_a_days_first_row_and_an_amount_on_an_entrys_last():
    says(
        """
Kestrel Bank plc                                              Your Statement

Mr J A Okafor
4 Tanner Row
York
YO1 6JB                                            Account Summary
                                                   Opening Balance       210.00 D
                                                   Payments In         1,900.00
                                                   Payments Out           66.50
15 December 2025 to 14 January 2026                Closing Balance     1,623.50

Account Name                             Sortcode     Account Number    Sheet Number
Mr James Adam Okafor                     40-11-22     51234567          212

Date        Payment type and details              Paid out     Paid in      Balance
14 Dec 25        BALANCE BROUGHT FORWARD                                     210.00 D
16 Dec 25   DD   CITY WATER
                 REF 8841                            30.00
            VIS  TOTAL FITNESS
                 LEEDS                               24.00                   264.00 D
02 Jan 26   CR   HOLT AND SONS LTD
                 SALARY                                       1,900.00
            )))  NEW BALANCE
                 YORK                                12.50                 1,623.50
14 Jan 26        BALANCE CARRIED FORWARD                                   1,623.50

Credit interest rates      up to 25.00        0.00%
""",
        type="bank_statement",
        issuer="Kestrel Bank plc",
        person=["Mr James Adam Okafor"],
        address="4 Tanner Row, York, YO1 6JB",
        account="51234567",
        period_start="2025-12-15",
        period_end="2026-01-14",
        opening_balance="-210.00",
        closing_balance="1623.50",
        entries=["2025-12-16 -30.00", "2025-12-16 -24.00", "2026-01-02 1900.00", "2026-01-02 -12.50"],
        descriptions=[
            "DD CITY WATER REF 8841",
            "VIS TOTAL FITNESS LEEDS",
            "CR HOLT AND SONS LTD SALARY",
            "NEW BALANCE YORK",
        ],
    )


def test_german_balances_are_told_apart_by_their_dates():
    says(
        """
Sparkasse Oberfeld

Sparkasse Oberfeld · Markt 1 · 12345 Oberfeld
Herrn und Frau
Jonas Weidner                                      Ihr Ansprechpartner:
Mara Weidner                                       Petra Lang
Am Hang 7                                          Markt 1
12345 Oberfeld                                     12345 Oberfeld

                                                   1. Oktober 2026
Kontoauszug 9/2026
Girokonto 1234567, DE89 3704 0044 0532 0130 00

Datum       Erläuterung                                          Betrag EUR
            Kontostand am 31.08.2026, Auszug Nr. 8                 1.020,00
01.09.2026  Lastschrift                                             -750,00
            Wohnbau eG Miete 09/2026 Kaltmiete 600,00 EUR
            Nebenkosten 150,00
28.09.2026  Lohn, Gehalt, Rente                                    2.410,55
            Feldmann GmbH
            Kontostand am 30.09.2026 um 20:03 Uhr                  2.680,55
""",
        person=["Jonas Weidner", "Mara Weidner"],
        issuer="Sparkasse Oberfeld",
        number="9/2026",
        currency="EUR",
        period_start="2026-09-01",
        period_end="2026-09-30",
        opening_balance="1020.00",
        closing_balance="2680.55",
        entries=["2026-09-01 -750.00", "2026-09-28 2410.55"],
    )


def test_soll_and_haben_and_a_sum_carried_to_the_next_page():
    says(
        """
Volksbank Nordheide eG                    Kontoauszug Nr. 3/2026
Kontoinhaber: Ute Brandes                 erstellt am 31.03.2026

Bu-Tag   Wert     Vorgang
                  alter Kontostand vom 27.02.2026              500,00 H
02.03.   02.03.   Kartenzahlung girocard                        20,10 S
                  Markt am Tor
                  Übertrag auf Blatt 2                         479,90 H
\f
Bu-Tag   Wert     Vorgang
                  Übertrag von Blatt 1                         479,90 H
05.03.   04.03.   Dauerauftrag                                 600,00 S
                  neuer Kontostand vom 31.03.2026              120,10 S
""",
        person="Ute Brandes",
        date="2026-03-31",
        opening_balance="500.00",
        closing_balance="-120.10",
        entries=["2026-03-02 -20.10", "2026-03-05 -600.00"],
    )


def test_french_days_look_like_amounts_and_a_balance_has_the_sign_of_its_column():
    says(
        """
Banque du Littoral                    RELEVÉ DE COMPTE CHÈQUES
                                      du 05 décembre 2025 au 05 janvier 2026

                                      M. OU MME LUC FERRAND
                                      12 RUE DES LILAS
                                      44000 NANTES

Date    Nature des opérations                   Valeur        Débit        Crédit
        SOLDE DEBITEUR AU 05.12.2025                          85,20
08.12   PRLV SEPA ELECTRICITE                   08.12         12,10
29.12   VIR SEPA RECU /DE ATELIERS MOREAU       29.12                    2 150,00
        /MOTIF SALAIRE
02.01   FACTURE CARTE DU 311225 TOTAL           02.01         45,00
        TOTAL DES OPERATIONS                                  57,10      2 150,00
        SOLDE CREDITEUR AU 05.01.2026                                    2 007,70
""",
        person=["M. OU MME LUC FERRAND"],
        address="12 RUE DES LILAS, 44000 NANTES",
        opening_balance="-85.20",
        closing_balance="2007.70",
        entries=["2025-12-08 -12.10", "2025-12-29 2150.00", "2026-01-02 -45.00"],
    )


def test_the_newest_first_with_unsigned_amounts_takes_signs_from_the_balances():
    says(
        """
Caja del Norte                Extracto de cuenta
Titular: GARCÍA ORTEGA Y GASSET, LUCÍA
Periodo: del 1 al 30 de abril de 2026
Saldo inicial: 100,00 €          Saldo final: 1.255,00 €

F. Valor      F. Operación    Concepto                  Importe        Saldo
29/04/2026    28/04/2026      Nómina Talleres Sur      1.200,00     1.255,00
10/04/2026    10/04/2026      Recibo luz                  40,00        55,00
03/04/2026    02/04/2026      Compra                       5,00        95,00
""",
        person=["GARCÍA ORTEGA Y GASSET, LUCÍA"],
        period_start="2026-04-01",
        opening_balance="100.00",
        closing_balance="1255.00",
        entries=["2026-04-28 1200.00", "2026-04-10 -40.00", "2026-04-02 -5.00"],
    )


def test_dutch_af_and_bij_with_values_under_their_labels():
    says(
        """
Noorder Bank N.V.                Afschrift Betaalrekening

Mw. S. de Vries                  Periode
Kade 12                          01-05-2026 t/m 31-05-2026
1011 AB AMSTERDAM
                                 Vorig saldo     Nieuw saldo     Totaal af     Totaal bij
                                 € 40,00         € 925,00        € 15,00       € 900,00

Datum         Naam / Omschrijving         Af Bij     Bedrag (EUR)    Mutatiesoort
04-05-2026    Bakkerij Smit               Af                15,00    Betaalautomaat
25-05-2026    Visser B.V. salaris         Bij              900,00    Overschrijving
""",
        person=["Mw. S. de Vries"],
        address="Kade 12, 1011 AB AMSTERDAM",
        opening_balance="40.00",
        closing_balance="925.00",
        entries=["2026-05-04 -15.00", "2026-05-25 900.00"],
    )


def test_a_brazilian_statement_has_a_balance_for_each_day():
    says(
        """
Banco Horizonte S.A.         Extrato de Conta Corrente
Cliente: JOAO DA SILVA       Agência: 1234-5     Conta: 67890-1
Mês de referência: março/2026

Data     Histórico                Documento       Valor (R$)       Saldo (R$)
27/02    SALDO ANTERIOR                                              300,00 C
02/03    PIX ENVIADO              100201             50,00 D
02/03    SALDO DO DIA                                                250,00 C
05/03    SALARIO                  100202          2.000,00 C
05/03    SALDO DO DIA                                              2.250,00 C
31/03    SALDO FINAL                                               2.250,00 C

Lançamentos futuros
05/04    SEGURO                   100203             30,00 D
""",
        person="JOAO DA SILVA",
        account="67890-1",
        currency="BRL",
        period_start="2026-03-01",
        opening_balance="300.00",
        closing_balance="2250.00",
        entries=["2026-03-02 -50.00", "2026-03-05 2000.00"],
    )


def test_an_indian_statement_has_its_summary_last_and_zeros_in_empty_cells():
    says(
        """
Deccan Co-operative Bank Ltd

MR. RAVI KUMAR NAIR                      Account Branch : KOCHI MAIN
FLAT 4B PALM COURT                       Address        : 22 MG ROAD
KOCHI 682016                             Cust ID        : 5512345
                                         Account No     : 50100123456789
Statement of account                     Currency       : INR
From : 01/07/2026    To : 31/07/2026

Sr   Date       Narration            Chq./Ref.No.   Value Dt   Withdrawal Amt.   Deposit Amt.   Closing Balance
1    01/07/26   UPI-GROCER-PAY       0000618200     01/07/26            450.00           0.00      1,09,550.00
                MENT FROM PHONE
2    31/07/26   NEFT CR-SALARY       N21226001      31/07/26              0.00      85,000.00      1,94,550.00

STATEMENT SUMMARY :-
Opening Balance     Dr Count    Cr Count     Debits      Credits        Closing Bal
1,10,000.00         1           1            450.00      85,000.00      1,94,550.00
""",
        person="MR. RAVI KUMAR NAIR",
        account="50100123456789",
        currency="INR",
        period_end="2026-07-31",
        opening_balance="110000.00",
        closing_balance="194550.00",
        entries=["2026-07-01 -450.00", "2026-07-31 85000.00"],
    )


def test_a_cards_purchases_are_money_that_leaves():
    says(
        """
Summit Card Services                        Credit Card Statement

DANA R WHITFIELD                            Card number: XXXX XXXX XXXX 4421
88 ELM ST APT 2                             Opening/Closing Date   12/08/25 - 01/07/26
DAYTON OH 45402-1234                        Credit Limit           $5,000.00

Previous Balance        $300.00             Payment Due Date       02/04/26
Payments, Credits      -$300.00             Minimum Payment Due    $25.00
Purchases              +$131.20
New Balance             $131.20

Trans Date    Post Date     Description                     Foreign Amount      Amount
Dec 12        Dec 13        PAYMENT THANK YOU                                  -300.00
Dec 30        Jan 2         HOTEL LISBOA                         100.00 EUR     110.00
                            Exchange rate 1.10
Jan 3         Jan 4         GROCER                                               21.20
""",
        person="DANA R WHITFIELD",
        account="XXXX XXXX XXXX 4421",
        opening_balance="300.00",
        closing_balance="131.20",
        entries=["2025-12-12 300.00", "2025-12-30 -110.00", "2026-01-03 -21.20"],
    )


def test_sections_give_signs_and_daily_balances_are_no_transactions():
    says(
        """
Prairie Savings Bank             Statement Ending 06/30/2026
Beginning Balance    $100.00
Ending Balance       $360.00

Deposits and Other Credits
Date          Description               Amount
06/01/2026    Payroll                  $500.00
              1 item(s) totaling       $500.00

Checks Cleared
Check No    Date           Amount       Check No    Date           Amount
1001        06/06/2026     $40.00       1002        06/20/2026    $200.00

Daily Balances
Date            Amount       Date            Amount
06/01/2026     $600.00       06/06/2026     $560.00
""",
        period_start=None,
        period_end="2026-06-30",
        entries=["2026-06-01 500.00", "2026-06-06 -40.00", "2026-06-20 -200.00"],
    )


def test_an_app_has_no_heading_and_groups_by_day_with_pending_entries_first():
    says(
        """
9:41
Current account
Transactions
Available balance   £812.40

Pending
Corner Cafe                    £3.20

Friday 25 September 2026
Holt and Sons Ltd         +£1,900.00
Salary
Fuel Stop                     £41.00
Transport

Thursday 24 September 2026
Book Nook                      £9.99
Shopping
""",
        type="bank_statement",
        closing_balance=None,
        entries=["2026-09-25 1900.00", "2026-09-25 -41.00", "2026-09-24 -9.99"],
        descriptions=["Holt and Sons Ltd Salary", "Fuel Stop Transport", "Book Nook Shopping"],
    )


def test_an_app_may_put_the_date_and_the_balance_under_each_entry():
    says(
        """
Umsätze Girokonto

Feldmann GmbH             +2.410,55 €
28.09.2026                 2.680,55 €

Wohnbau eG                  -750,00 €
01.09.2026                   270,00 €

Bäckerei Korn                 -4,20 €
31.08.2026                 1.020,00 €
""",
        entries=["2026-09-28 2410.55", "2026-09-01 -750.00", "2026-08-31 -4.20"],
    )


def test_a_wrapped_description_may_be_centred_on_its_amount():
    says(
        """
Estratto conto al 31/03/2026
Intestato a: Rossi Maria e Bianchi Luca

Data contabile   Data valuta   Descrizione                Uscite      Entrate

28/02/2026                     Saldo iniziale                          900,00

                               Bonifico a vostro favore
^27/03/2026      27/03/2026                                          1.500,00
^                              Officine Verdi Srl

                               Pagamento POS
^30/03/2026      28/03/2026                                20,00
^                              Bar Centrale

31/03/2026                     Saldo finale                          2.380,00
""",
        person=["Rossi Maria", "Bianchi Luca"],
        opening_balance="900.00",
        closing_balance="2380.00",
        descriptions=["Bonifico a vostro favore Officine Verdi Srl", "Pagamento POS Bar Centrale"],
    )


PLAIN = """
Northmere Bank             Statement
Period 01 Sep 2026 to 30 Sep 2026
Opening balance   100.00
Closing balance   {closing}

Date              Description        Amount      Balance
{rows}
"""


def test_forged_figures_and_wrong_weekdays_are_given_as_printed():
    rows = "Mon 01/09/2026    Rent               -10.00        90.00\n"
    rows += "Tue 02/09/2026    Salary           9,000.00       990.00"
    found = read(PLAIN.format(closing="5.00", rows=rows))
    assert found["closing_balance"] == ["5.00"]
    assert found["transaction"][1] == {
        "date": "2026-09-02",
        "description": "Salary",
        "amount": "9000.00",
        "balance": "990.00",
        "weekday": 1,
    }


def test_a_minus_that_ocr_lost_comes_back_from_the_balances():
    rows = "01 Sep 2026       Rent               -10.00        90.00\n"
    rows += "02 Sep 2026       Fuel                20.00        70.00"
    says(PLAIN.format(closing="70.00", rows=rows), 0.9, entries=["2026-09-01 -10.00", "2026-09-02 -20.00"])


def test_an_entry_is_left_out_if_nothing_tells_its_direction():
    rows = "01 Sep 2026       Smith               10.00\n"
    rows += "02 Sep 2026       Jones               10.00"
    says(PLAIN.format(closing="100.00", rows=rows), type="bank_statement", entries=[])


@pytest.mark.parametrize("seed", range(25))
def test_any_way_of_writing_signs_dates_and_order_gives_the_same_entries(seed):
    rng = Random(seed)
    form = rng.choice(["{day:02} Sep", "{day:02}/09/2026", "2026-09-{day:02}", "Sep {day}", "{day:02}-Sep-26"])
    leaving, coming = rng.choice([("-{}", "{}"), ("{}-", "{}+"), ("({})", "{}"), ("{} DR", "{} CR"), ("{}", "{}")])
    balance, rows, expected = Decimal(100), [], []
    for day in sorted(rng.sample(range(1, 31), 12)):
        amount = Decimal(rng.randint(1, 300_000) * rng.choice([1, -1])) / 100
        balance += amount
        printed = (leaving if amount < 0 else coming).format(f"{abs(amount):,.2f}")
        rows.append(f"{form.format(day=day):18}Shop {day:<5}{printed:>15}{balance:>13,.2f}")
        expected.append(f"2026-09-{day:02} {amount:.2f}")
    step = rng.choice([1, -1])
    says(PLAIN.format(closing=f"{balance:,.2f}", rows="\n".join(rows[::step])), entries=expected[::step])


def test_a_narrow_screen_wraps_the_period_and_the_dates():
    says(
        """
Northmere Bank     Statement
Period   1 September 2026 to
         30 September 2026

Date       Details     Amount    Balance
Wed 09     Metro       -38.45      61.55
Sep 2026
2026-09-   Salary      900.00     961.55
25
""",
        period_end="2026-09-30",
        entries=["2026-09-09 -38.45", "2026-09-25 900.00"],
    )


def test_a_fee_that_is_named_under_its_entry_is_no_transaction():
    rows = [f"0{day} Sep 2026       Hotel              -10.00        {100 - 10 * day}.00" for day in (1, 2, 3)]
    rows.insert(1, "                  incl. fee            1.50")
    says(PLAIN.format(closing="70.00", rows="\n".join(rows)), entries=[f"2026-09-0{day} -10.00" for day in (1, 2, 3)])


def test_balances_with_unknown_labels_are_known_by_the_running_ones():
    text = PLAIN.format(
        closing=" 90.00",
        rows="01 Sep 2026       Rent               -10.00        90.00\n"
        + "02 Sep 2026       Fee                 -1.00        89.00",
    )
    text = text.replace("Opening balance", "Alkusaldo      ").replace("Closing balance    90", "Loppusaldo         89")
    says(text, opening_balance="100.00", closing_balance="89.00")


def test_a_list_may_centre_each_amount_between_the_description_and_the_date():
    says(
        """
Northmere Bank Statement

Anna Berg            1 Sep 2026 - 30 Sep 2026
Account holder       Period

Balance Gym
^                      -£30.00
^3 Sep

Total Access 2231
^                      -£12.50
^4 Sep

Holt and Sons
^                     +£900.00
^25 Sep
""",
        person="Anna Berg",
        entries=["2026-09-03 -30.00", "2026-09-04 -12.50", "2026-09-25 900.00"],
        descriptions=["Balance Gym", "Total Access 2231", "Holt and Sons"],
    )


@pytest.mark.parametrize("name", ["Mark Price", "Bill Lane", "Hans-Peter Groß", "Zoë van der Post", "A. K. Sharma"])
def test_a_name_may_be_made_of_common_words_but_the_next_label_is_none(name):
    head = f"Account holder        Account No\n{name:22}51234567\n"
    says(head + PLAIN.format(closing="90.00", rows=""), person=[name], account="51234567")
