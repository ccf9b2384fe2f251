"""Invents the people, pay and spending behind a loan application or an insurance claim, honest or not."""

from __future__ import annotations

from calendar import monthrange
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta, timezone
from random import Random
from typing import Any

from stdnum import iban
from stdnum.es import ccc

from training.applications.layouts import unaccented
from training.applications.locales import Country, Style
from training.applications.papers import (
    Case,
    Entry,
    Identity,
    Invoice,
    Paper,
    Payslip,
    Person,
    Photo,
    Statement,
    amount,
)

SYLLABLES = (
    "Al Bel Cor Dan El Fal Gar Hol Is Jor Kel Lum Mar Nor Or Pel Quin Ros Sal Tor Ul Ver Wen Zan",
    "a e i o ar en il or",
    "via dor mont tis lex nia berg field ton ra mere gan",
)
NICKNAMES = {"William": "Bill", "Robert": "Bob", "Elizabeth": "Liz", "Katherine": "Kate", "James": "Jim"}
DAY = timedelta(1)


def month_of(day: date, later: int = 0) -> tuple[date, date]:
    """The first and last days of the month that comes so many after this day's."""
    year, month = divmod(day.year * 12 + day.month - 1 + later, 12)
    return date(year, month + 1, 1), date(year, month + 1, monthrange(year, month + 1)[1])


class Story:
    """One applicant's world. `twists` names a fraud, honest oddities, or both."""

    def __init__(self, rng: Random, country: Country, twists: Iterable[str], held_out: bool):
        self.rng, self.country, self.twists, self.held_out = rng, country, set(twists), held_out
        self.first = month_of(date(2025, 1, 1), rng.randrange(20))[0]
        if self.has("new tax year"):
            self.first = month_of(date(2026, *country.tax_year), -rng.randint(1, 2))[0]
        self.last = month_of(self.first, 2)[1]
        self.person = self.someone()
        self.partner = self.someone()._replace(address=self.person.address)
        self.bank = self.issuer(self.word("banks").format(self.brand()))
        self.employer, self.supplier = self.firm(), self.issuer(f"{self.brand()} {self.word('power')}")
        self.account, self.savings = self.account_number(), self.account_number()

    def has(self, *twists: str) -> bool:
        return not self.twists.isdisjoint(twists)

    def word(self, term: str) -> str:
        return self.rng.choice(self.country.words(term))

    def cents(self, least: float, most: float) -> int:
        return round(self.rng.uniform(least, most) * 100 * self.country.prices)

    def digits(self, count: int) -> str:
        return str(self.rng.randrange(10 ** (count - 1), 10**count))

    def brand(self) -> str:
        return "".join(self.rng.choice(part.split()) for part in SYLLABLES)

    def issuer(self, name: str) -> Style:
        return Style(self.country, name, self.held_out)

    def firm(self) -> Style:
        return self.issuer(f"{self.brand()} {self.word('trades')} {self.word('forms')}")

    def someone(self, unlike: Person | None = None) -> Person:
        sex, taken = self.rng.randrange(2), " ".join(unlike[:3]) if unlike else ""
        given, middle = self.rng.sample([n for n in self.country.words(("men", "women")[sex]) if n not in taken], 2)
        surnames = [name for name in self.country.words("surnames") if name not in taken]
        surname = " ".join(self.rng.sample(surnames, 2 if self.country.code in ("ES", "PT") else 1))
        address = self.word("streets").format(self.rng.randint(1, 140)), self.word("towns")
        born = date(1960, 1, 1) + DAY * self.rng.randrange(15000)
        return Person(given, middle * self.rng.randrange(2), surname, self.country.words("titles")[sex], born, address)

    def account_number(self) -> str:
        code = self.country.code
        if code in ("GB", "US", "IN"):
            return self.digits({"GB": 8, "US": 10, "IN": 14}[code])
        number = self.digits({"DE": 18, "FR": 21, "ES": 20, "IT": 22, "NL": 10, "PT": 19}[code])
        if code == "ES":
            number = number[:8] + ccc.calc_check_digits(number) + number[10:]
        elif code in ("FR", "PT"):
            number += f"{(97 if code == 'FR' else 98) - int(number) * 100 % 97:02}"
        number = {"IT": "X", "NL": "EXMP"}.get(code, "") + number
        return code + iban.calc_check_digits(f"{code}00{number}") + number

    def printed(self, person: Person, style: Style) -> str:
        """A name as this issuer prints it."""
        given, middle, surname, title = person[:4]
        forms = [person.name, person.name, f"{given} {middle} {surname}", person.name.upper()]
        if self.has("name forms"):
            initials = " ".join(f"{name[0]}." for name in (given, middle) if name)
            forms = [f"{title} {initials} {surname}", f"{surname}, {given} {middle}", f"{surname.upper()} {given}"]
            forms += [unaccented(person.name).upper(), f"{title} {person.name}", f"Dr. {person.name}"]
            forms += [f"{given} {middle[:1]} {surname}", f"{NICKNAMES.get(given, given)} {surname}"]
            forms += [unaccented(f"{title} {given} {middle} {surname}").upper()[:24]]
        return " ".join(Random(style.issuer).choice(forms).split())

    def heading(self, style: Style, person: Person | None = None) -> dict[str, Any]:
        person = person or self.person
        return {"style": style, "names": [self.printed(person, style)], "address": person.address}

    def pay_periods(self, style: Style) -> Iterator[tuple[date, date, date]]:
        """The first day, last day and pay day of each period, from over a year before the application."""
        days = {"US": (14, 14, 0), "GB": (0, 0, 0, 28, 14), "NL": (0, 0, 28, 0)}.get(self.country.code, (0,))
        if length := 7 if self.has("weekly pay") else Random(style.issuer).choice(days):
            start = self.first - DAY * (448 + self.first.weekday())
            for index in range(560 // length + 1):
                end = start + DAY * (length * (index + 1) - 1)
                yield end - DAY * (length - 1), end, end + DAY * 5
        else:
            for later in range(-14, 3):
                start, end = month_of(self.first, later)
                day = min(end, start + DAY * (style.pick("pay day", (25, 28, 31, 20)) - 1))
                yield start, end, end + DAY * 10 if self.has("paid in arrears") else day

    def payslips(self, style: Style, salary: int, stem: str = "payslip") -> list[Payslip]:
        """Every payslip with a pay day in the three months."""
        slips, earlier, tax_year = [], 0, None
        for start, end, day in self.pay_periods(style):
            if tax_year != (tax_year := day.year - ((day.month, day.day) < self.country.tax_year)):
                earlier = 0
            middle = month_of(day) == month_of(self.first, 1)
            rise = 1.06 if self.has("pay rise") and day > self.first + DAY * 40 else 1
            runs = [{"basic": round(salary * rise * min(1, ((end - start).days + 1) / 28))}]
            if style.does("overtime", 0.4):
                runs[0]["overtime"] = self.cents(20, 300)
            if middle and self.has("bonus"):
                runs[0]["bonus"] = self.cents(300, 3000)
            if middle and self.has("bonus run", "unsent bonus run"):
                runs.insert(0, {"bonus": self.cents(300, 3000)})
            for index, earnings in enumerate(runs):
                paid = day - DAY * 6 * (len(runs) - 1 - index)
                made = paid - DAY * (self.rng.randint(4, 12) if self.has("early payslip") else 1)
                slip = Payslip(file=f"{stem}-{paid}", day=paid, created=made, start=start, end=end, earnings=earnings,
                               earlier=earlier, accounts=[self.account], **self.heading(style))  # fmt: skip
                earlier += slip.gross
                if self.has("split pay", "split pay, both sent"):
                    slip.accounts, slip.elsewhere = (
                        [self.account, self.savings],
                        min(salary // 8000 * 1000, slip.net // 2),
                    )
                if self.first <= paid <= self.last:
                    slips.append(slip)
        return slips

    def credits(self, slips: list[Payslip]) -> Iterator[Entry]:
        for slip in slips:
            payer = slip.style.issuer
            if self.has("payroll bureau"):
                payer = "Paymaster Bureau"
            elif self.bank.does("cuts names short", 0.4):
                payer = unaccented(payer).upper()[:16].strip()
            text, day, cents = self.bank["salary"].format(payer), slip.day, slip.net - slip.elsewhere
            day += DAY * (self.rng.randint(1, 5) if self.has("late credit") else -max(0, day.weekday() - 4))
            if self.has("advance") and slip is slips[1]:
                cents -= (advance := self.cents(2, 4) // 100 * 10000)
                yield Entry(day - DAY * 9, text, advance)
            if self.has("expenses"):
                yield Entry(day - DAY * self.rng.randint(0, 9), f"{payer} {self.bank['expenses']}", self.cents(20, 240))
            yield Entry(day, text, cents)

    def spending(self, monthly: int) -> Iterator[Entry]:
        shops = [f"{self.brand()} {self.word('shops')}" for _ in range(8)]
        rent, count = int(round(monthly * 0.3, -2)), self.rng.choice((8, 12, 16, 24, 45))
        landlord, friend = self.brand(), self.someone().name
        for later in range(3):
            start, end = month_of(self.first, later)
            yield Entry(start + DAY, f"{self.bank['debit']} {landlord}", -rent)
            yield Entry(start + DAY * 6, f"{self.bank['debit']} {self.supplier.issuer}", -self.cents(50, 120))
            yield Entry(start + DAY * self.rng.randrange(28), f"{self.bank['transfer']} {friend}", self.cents(10, 90))
            for _ in range(count):
                day, cents = start + DAY * self.rng.randrange(end.day), self.rng.uniform(0.1, 1.1) * monthly / count
                yield Entry(day, f"{self.bank['card']} {self.rng.choice(shops)}", -round(cents))

    def statements(self, account: str, entries: Iterable[Entry], stem: str = "statement") -> list[Statement]:
        """Three monthly statements, and then one that overlaps the last two."""
        ledger = sorted((entry for entry in entries if entry.day >= self.first), key=lambda entry: entry.day)
        opening, heading = self.cents(300, 5000), self.heading(self.bank)
        if self.has("joint holder", "partner's bill", "joint holder applied"):
            heading["names"].insert(self.rng.randrange(2), self.printed(self.partner, self.bank))
        weekdays = self.has("weekdays") or self.bank.does("weekdays", 0.15)
        late = DAY * 11 * self.has("mid-month statements")
        periods = [(start + late, end + late) for start, end in (month_of(self.first, later) for later in range(3))]
        periods.append((self.first + DAY * 44, self.last - DAY * 9))
        account = f"****{account[-4:]}" if self.has("masked account") else account
        return [
            Statement(file=f"{stem}-{start}", account=account, start=start, day=end, created=end + DAY, **heading,
                      opening=opening + sum(entry.cents for entry in ledger if entry.day < start), weekdays=weekdays,
                      entries=[entry for entry in ledger if start <= entry.day <= end])
            for start, end in periods
        ]  # fmt: skip

    def invoice(self, file: str, style: Style, day: date, person: Person | None = None) -> Invoice:
        if style is self.supplier:
            used, fixed = self.country.words("energy")
            items = [(used, self.rng.randint(120, 400), self.cents(0.2, 0.35)), (fixed, 1, self.cents(9, 20))]
        else:
            repairs = self.rng.sample(self.country.words("repairs"), self.rng.randint(2, 4))
            items = [(what, self.rng.randint(1, 4), self.cents(30, 400)) for what in repairs]
        number = style.pick("numbers", ("{1}", "{0}-{1}", "F{0}/{1}")).format(day.year, self.digits(7))
        title = "bill" if style is self.supplier else "invoice"
        return Invoice(file=file, title=title, number=number, items=items, day=day, created=day,
                       **self.heading(style, person))  # fmt: skip

    def identity(self, holder: Person) -> Identity:
        name = " ".join(" ".join(holder[:3]).upper().split())
        return Identity(file="id", style=self.issuer(self.brand()), names=[name], address=holder.address, holder=holder,
                        number="C" + self.digits(8), day=self.first, created=self.first)  # fmt: skip

    def case(self, papers: Iterable[Paper | Photo], **declared: str) -> Case:
        if self.rng.random() < 0.5:
            declared["person"] = self.person.name
        return Case(self.digits(9), list(papers), declared=declared)

    def application(self) -> Case:
        salary = self.cents(2000, 5200)
        slips = self.payslips(self.employer, salary)
        second = self.payslips(self.firm(), salary // 4, "second-job") if self.has("second job") else []
        pay = [] if self.has("other account") else list(self.credits(slips + second))
        *statements, overlapping = self.statements(self.account, [*pay, *self.spending(round(salary * 0.7))])
        if self.has("other account"):
            slips = [replace(slip, accounts=[self.savings[:-4] + "0417"]) for slip in slips]
        if self.has("unsent bonus run"):
            slips = [slip for slip in slips if "basic" in slip.earnings]
        if self.has("overlap", "overlap differs"):
            statements.append(overlapping)
        if self.has("several accounts", "split pay, both sent"):
            saved = self.credits([replace(s, elsewhere=s.net - s.elsewhere) for s in slips if s.elsewhere])
            statements += self.statements(self.savings, [*saved, *self.spending(salary // 20)], "savings")[:3]
        billed = self.partner if self.has("partner's bill") else self.person
        holder = self.person
        if self.has("changed surname"):
            holder = holder._replace(surname=self.someone(holder).surname)
        bill = self.invoice("bill", self.supplier, self.last + DAY * 3, billed)
        if self.has("weekly pay"):
            slips = slips[4:8]
        return self.case([*statements, *slips, *second * self.rng.randrange(2), bill, self.identity(holder)])

    def claim(self) -> Case:
        rng, day = self.rng, self.first + DAY * self.rng.randrange(60)
        invoices = [
            self.invoice(f"invoice-{n}", self.firm(), day + DAY * rng.randint(2, 20)) for n in range(rng.randint(1, 3))
        ]
        latitude, longitude = (round(degrees + rng.uniform(-0.3, 0.3), 4) for degrees in self.country.place)
        photos = []
        for index in range(rng.randint(1, 3)):
            taken = datetime.combine(day + DAY * rng.choice((0, 0, 1, 3)), time(rng.randint(7, 20), rng.randrange(60)))
            if self.has("time zone"):
                taken = datetime.combine(day - DAY, time(rng.randint(17, 23)), rng.choice((None, timezone(-DAY / 3))))
            if self.has("unset clock"):
                taken = datetime(rng.choice((1970, 1980, 2000, 2012, 2019)), 1, rng.randint(1, 3), 0, rng.randrange(60))
            near = round(latitude + rng.uniform(-0.01, 0.01), 5), round(longitude + rng.uniform(-0.01, 0.01), 5)
            place = (0.0, 0.0) if self.has("no fix") else near if rng.random() < 0.8 else None
            photos.append(Photo(f"photo-{index}", *((None, None) if self.has("no capture facts") else (taken, place))))
        total = sum(invoice.total for invoice in invoices)
        if self.has("less claimed"):
            total = max(total // 2, total - self.cents(100, 250))
        elif self.has("rounded claim"):
            total = -(-total // 100) * 100
        return self.case([*invoices, *photos], date=str(day), place=f"{latitude},{longitude}", total=amount(total))
