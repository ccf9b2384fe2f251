"""Cases whose facts are given, so that a check is tested apart from the reading of files."""

from decimal import Decimal

from tamperlens import Case, Declared
from tamperlens_consistency import Consistency
from training.applications.exhibits import exhibit, link

ANALYZER = Consistency().using()
APPLICANT, EMPLOYER = "Anika Vellacourt", "Harlow Freight Ltd"


def statement(month, *entries, opening="1000.37", start=1, end=30, **facts):
    """A statement of 2026. Each entry is a day of the month, a description, an amount and perhaps a weekday."""
    names = "date", "description", "amount", "weekday"
    listed = [dict(zip(names, (f"2026-{month:02}-{day:02}", *rest), strict=False)) for day, *rest in entries]
    stated = {
        "person": APPLICANT,
        "issuer": "Northmere Bank",
        "account": "40318827",
        "period_start": f"2026-{month:02}-{start:02}",
        "period_end": f"2026-{month:02}-{end:02}",
        "opening_balance": opening,
        "closing_balance": str(Decimal(opening) + sum(Decimal(entry["amount"]) for entry in listed)),
        "transaction": listed,
    }
    return exhibit("bank_statement", **stated | facts)


def payslip(month, net="2428.84", gross="3187.33", day=20, **facts):
    stated = {"person": APPLICANT, "issuer": EMPLOYER, "net_pay": net, "gross_pay": gross}
    days = {"date": day, "period_start": 1, "period_end": 28}
    return exhibit("payslip", **stated | {name: f"2026-{month:02}-{it:02}" for name, it in days.items()} | facts)


def judge(*exhibits, party=True, earlier=(), **declared):
    link(ANALYZER, exhibits, earlier)
    return ANALYZER.analyze_case(Case(exhibits, Declared.parse(declared), party))


def alarms(result):
    return [finding.cue for finding in result.findings if not finding.note]


def asked(result):
    return [finding.ask for finding in result.findings if finding.ask]
