from tests.facts.typed import says


def test_boxes_for_this_period_and_the_year_stand_side_by_side():
    says(
        """
Holt and Sons Ltd

Ref.     Employee Name           Process Date      N.I. Number
112      Mr. J Okafor            28/08/2026        QQ123456C

Payments        Units     Rate        Amount       Deductions           Amount
Salary           1.00   2500.00      2500.00       PAYE Tax             290.40
                                                   National Insurance   116.16

Mr. J Okafor          This Period                      Year To Date
4 Tanner Row          Total Gross Pay     2500.00      Total Gross Pay      12500.00
York                  Gross for Tax       2400.00      Gross for Tax        12000.00
YO1 6JB               Earnings for NI     2500.00      Tax paid              1452.00

Tax Code: 1257L   Tax Period: 5   Payment Method: BACS           Net Pay     2093.44
""",
        type="payslip",
        person="Mr. J Okafor",
        address="4 Tanner Row, York, YO1 6JB",
        issuer="Holt and Sons Ltd",
        date="2026-08-28",
        gross_pay="2500.00",
        net_pay="2093.44",
        year_to_date="12500.00",
    )


def test_the_net_pay_of_a_german_payslip_is_what_is_paid_out():
    says(
        """
Abrechnung der Brutto/Netto-Bezüge für September 2026                24.09.2026
Personal-Nr.   Geburtsdatum   StKl    Eintritt
00412          02.06.1990     1       01.04.2019

Feldmann GmbH · Werkstr. 2 · 12345 Oberfeld

Frau
Mara Weidner
Am Hang 7
12345 Oberfeld

Lohnart   Bezeichnung                                             Betrag
2000      Gehalt                                                3.800,00
                                                           Gesamt-Brutto
                                                                3.800,00
Steuer-Brutto    Lohnsteuer    Kirchensteuer      Steuerrechtliche Abzüge
     3.700,00        520,00            41,60                      561,60
                                                         Netto-Verdienst
                                                                2.450,55
Verdienstbescheinigung                   Netto-Bezüge/Netto-Abzüge
Gesamt-Brutto     34.200,00              Vermögensbildung         40,00-
Steuer-Brutto     33.300,00

Bank    Sparkasse Oberfeld                             Auszahlungsbetrag
Konto   DE89 3704 0044 0532 0130 00                             2.410,55
""",
        person="Mara Weidner",
        issuer="Feldmann GmbH",
        account="DE89 3704 0044 0532 0130 00",
        period_start="2026-09-01",
        period_end="2026-09-30",
        gross_pay="3800.00",
        net_pay="2410.55",
        year_to_date="34200.00",
    )


def test_a_french_payslip_has_many_nets_and_a_table_of_sums():
    says(
        """
ATELIERS MOREAU                       BULLETIN DE PAIE
5 quai de la Fosse                    Période du 01/12/2025 au 31/12/2025
44000 NANTES                          Paiement le 29/12/2025 par virement
Siret 12345678900012
                                      Luc FERRAND
                                      12 rue des Lilas
                                      44000 NANTES

Libellé                             Base       Taux      Part salarié    Part employeur
Salaire de base                   151,67      18,79          2 850,00
Salaire brut                                                 2 850,00
Total des cotisations                                          620,00          1 100,00
Montant net social                                           2 230,00
NET À PAYER AVANT IMPÔT SUR LE REVENU                        2 230,00
Impôt sur le revenu             2 310,00       3,46             80,00
NET À PAYER                                                  2 150,00

              Heures          Brut     Net imposable
Mensuel       151,67      2 850,00          2 310,00
Annuel      1 820,04     34 200,00         27 720,00
""",
        person="Luc FERRAND",
        issuer="ATELIERS MOREAU",
        date="2025-12-29",
        gross_pay="2850.00",
        net_pay="2150.00",
        year_to_date="34200.00",
    )


def test_a_spanish_payslip():
    says(
        """
EMPRESA                      DOMICILIO                    CIF
Talleres Sur                 Calle Real 4                 B12345678
TRABAJADOR/A                 CATEGORÍA                    ANTIGÜEDAD
GARCÍA ORTEGA, LUCÍA         Oficial Primera              01/02/2020
Periodo de liquidación: del 1 de abril al 30 de abril de 2026

Salario base                                  1.500,00
A. TOTAL DEVENGADO ..........                 1.500,00
IRPF                       13,65 %              204,75
B. TOTAL A DEDUCIR ..........                   300,00
LÍQUIDO TOTAL A PERCIBIR (A-B)                1.200,00
Fecha de abono: 28/04/2026
Acumulado bruto    6.000,00        Acumulado IRPF    819,00
""",
        type="payslip",
        person="GARCÍA ORTEGA, LUCÍA",
        issuer="Talleres Sur",
        date="2026-04-28",
        period_start="2026-04-01",
        gross_pay="1500.00",
        net_pay="1200.00",
        year_to_date="6000.00",
    )


def test_a_dutch_payslip_has_a_column_for_the_year():
    says(
        """
Visser B.V.                    Salarisspecificatie
                               Periode: 5 (01-05-2026 t/m 31-05-2026)
S. de Vries                    Betaaldatum: 25-05-2026
Kade 12                        Datum in dienst: 01-03-2021
1011 AB Amsterdam              Jaarloon BT: 14.400,00

Omschrijving          Aantal      Betaling     Inhouding     Cumulatief
Salaris                80,00      1.100,00                     5.500,00
Totaal bruto                      1.100,00                     5.500,00
Loonheffing                                       200,00       1.000,00
Netto loon                          900,00                     4.500,00
Uit te betalen op NL91 ABNA 0417 1643 00          900,00
""",
        person="S. de Vries",
        account="NL91 ABNA 0417 1643 00",
        date="2026-05-25",
        period_end="2026-05-31",
        gross_pay="1100.00",
        net_pay="900.00",
        year_to_date="5500.00",
    )


def test_a_brazilian_payslip_names_its_totals_above():
    says(
        """
Transportes Aurora Ltda             Recibo de Pagamento de Salário
CNPJ 12.345.678/0001-90             Competência: 02/2026
Código    Nome do Funcionário       CBO
0042      JOAO DA SILVA             782510

Cód.   Descrição          Referência         Vencimentos             Descontos
001    Salário                 30,00            2.300,00
998    INSS                     9,00                                    300,00
                                    Total de Vencimentos    Total de Descontos
                                                2.300,00                300,00
                                           Valor Líquido              2.000,00
""",
        person="JOAO DA SILVA",
        issuer="Transportes Aurora Ltda",
        period_end="2026-02-28",
        gross_pay="2300.00",
        net_pay="2000.00",
        year_to_date=None,
    )


def test_values_may_stand_over_their_labels():
    says(
        """
Officine Verdi Srl          Cedolino di marzo 2026
Cognome: Rossi              Nome: Maria

2.100,00                600,00                   1.500,00
Totale competenze       Totale trattenute        Netto in busta

6.300,00                1.800,00
Progressivo lordo       Progressivo IRPEF
""",
        person="Maria Rossi",
        period_start="2026-03-01",
        gross_pay="2100.00",
        net_pay="1500.00",
        year_to_date="6300.00",
    )


def test_a_plain_total_is_the_gross_pay_if_the_deductions_leave_the_net():
    says(
        """
Lotus Software Pvt Ltd
Payslip for the month of July 2026
Name             : Ravi Nair          Bank Name    : Deccan Bank
Designation      : Senior Engineer    Bank A/c No  : 50100123456789
Date of Joining  : 04/01/2021

Earnings         Amount          YTD      Deductions         Amount         YTD
Basic         60,000.00  2,40,000.00      Provident Fund   7,200.00   28,800.00
HRA           40,000.00  1,60,000.00      Income Tax       7,800.00   31,200.00
Total       1,00,000.00  4,00,000.00      Total           15,000.00   60,000.00
Net Pay for the month (Total Earnings - Total Deductions):   85,000.00
""",
        person="Ravi Nair",
        issuer="Lotus Software Pvt Ltd",
        account="50100123456789",
        date=None,
        gross_pay="100000.00",
        net_pay="85000.00",
        year_to_date="400000.00",
    )


def test_figures_that_do_not_add_up_are_given_as_printed():
    says(
        """
Pay Stub            Pay date: 03/13/2026
                    Hours       Current          YTD
Gross Pay           80.00      2,000.00     1,000.00
Total Deductions                 400.00     2,400.00
Net Pay                        4,600.00     9,600.00
""",
        gross_pay="2000.00",
        net_pay="4600.00",
        year_to_date="1000.00",
    )


def test_a_lone_name_needs_no_label_and_the_month_decides_the_order_of_a_date():
    says(
        "Holt and Sons Ltd\nPayslip for June 2026\nAnna Berg\nPay date: 06/05/2026\nGross pay  10.00\nNet pay  8.00",
        person="Anna Berg",
        date="2026-06-05",
    )
