"""Honest invoices, payslips, statements and receipts in many layouts, languages and number formats.

Amounts are whole numbers of the currency's smallest unit. The last locale's wording is one that the analyzer's
labels do not know.
"""

import random
from datetime import date, timedelta
from typing import NamedTuple

from training.content.sheets import Sheets


class Locale(NamedTuple):
    mark: str
    grouping: str
    pattern: str
    words: str

    def plain(self, amount):
        whole, cents = divmod(abs(amount), 100) if self.mark else (abs(amount), 0)
        text = f"{whole:,}".replace(",", self.grouping) + (f"{self.mark}{cents:02}" if self.mark else "")
        return "-" * (amount < 0) + text

    def money(self, amount):
        return self.pattern.format(self.plain(amount))

    def word(self, name):
        return dict(zip(NAMES, self.words.split("|"), strict=True))[name]


NAMES = ["subtotal", "tax", "total", "discount", "shipping", "paid", "due", "gross", "deductions", "net", "balance"]
ENGLISH = "Subtotal|Tax|Total|Discount|Shipping|Paid|Amount due|Gross pay|Total deductions|Net pay|Balance"
GERMAN = "Zwischensumme|MwSt|Gesamt|Rabatt|Versand|Anzahlung|Zu zahlen|Brutto|Abzüge|Auszahlung|Saldo"
FRENCH = "Total HT|TVA|Total TTC|Remise|Port|Acompte|Net à payer|Salaire brut|Retenues|Salaire net|Solde"
WELSH = "Is-gyfanswm|TAW|Cyfanswm|Gostyngiad|Cludiant|Talwyd|I'w dalu|Cyflog|Didyniadau|Tâl clir|Gweddill"
LOCALES = [
    Locale(".", ",", "${}", ENGLISH),
    Locale(".", "", "{}", ENGLISH),
    Locale(",", ".", "{} €", GERMAN),
    Locale(",", " ", "{} €", FRENCH),
    Locale(".", "'", "CHF {}", GERMAN),
    Locale("", ",", "¥{}", ENGLISH),
    Locale(".", ",", "£{}", WELSH),
]
FIRST_DAY = date(2026, 10, 31)
GOODS = ["Office chair", "Toner HP 305", "Cable 2.5 m", "Labour", "Paper A4 80g", "Roof tiles", "Screen 27 inch"]
PAYEES = ["Corner Grocer", "City Water", "Fuel Stop", "Cash withdrawal", "Card 4417 Bookshop", "Rent flat 12"]


def _price(rng, most):
    cents = int(most ** rng.uniform(0.55, 1))
    return rng.choice([cents, cents, cents // 100 * 100 + 99, cents // 50 * 50 + 50])


def _start(rng, title):
    sheets = Sheets(rng.choice([14, 18, 24]))
    sheets.row((50, title), (-545, f"No. {rng.randrange(10**6)}"))
    sheets.row((50, "12 Test Road, Exampletown"), (-545, f"{rng.randint(1, 28):02}.{rng.randint(1, 12):02}.2026"))
    return sheets, rng.choice(LOCALES)


def invoice(rng):
    sheets, locale = _start(rng, "Example Trading")
    rate, layout = rng.choice([5, 7, 8.25, 10, 19, 20]), rng.choice(["plain", "priced", "priced", "rebate", "taxed"])
    sheets.row((50, "Item"), (-545, "Amount"), skip=2)
    subtotal = 0
    for _ in range(rng.choice([1, 2, 3, 4, 6, 9])):
        count, price, rebate = rng.choice([1, 1, 2, 3, 5, 12]), _price(rng, 90_000), rng.choice([0, 0, 5, 10])
        amount = round(count * price * (1 - rebate / 100 * (layout == "rebate")))
        cells = [(-300, str(count)), (-390, locale.plain(price), "price")] * (layout != "plain")
        cells += [(-450, f"{rebate if layout == 'rebate' else rate}%")] * (layout in ("rebate", "taxed"))
        sheets.row((50, rng.choice(GOODS)), *cells, (-545, locale.plain(amount), "line"))
        if rng.random() < 0.2:
            sheets.row((60, f"Article {rng.randrange(10**5)}"))
        subtotal += amount

    def line(name, amount, role, extra=""):
        sheets.row((340, locale.word(name) + extra), (-545, locale.money(amount), role))

    sheets.row()
    line("subtotal", subtotal, "subtotal")
    net = subtotal
    if rng.random() < 0.25:
        net -= (discount := round(subtotal * rng.choice([0.02, 0.05, 0.1])))
        line("discount", discount * rng.choice([1, -1]), "line")
    if rng.random() < 0.3:
        net += (shipping := rng.choice([495, 690, 1000, 2500]))
        line("shipping", shipping, "line")
    included = rng.random() < 0.2
    tax = round(net * rate / (100 + rate * included))
    total = net + tax * (not included)
    if not included:
        line("tax", tax, "tax", f" {rate}%" * (rng.random() < 0.8))
    total = round(total / 5) * 5 if "CHF" in locale.pattern else total
    line("total", total, "total")
    if included:
        line("tax", tax, "tax", f" {rate}% incl.")
    if rng.random() < 0.25 and total > 20_000:
        line("paid", 10_000, "line")
        line("due", total - 10_000, "total")
    elif rng.random() < 0.4:
        sheets.row((50, f"{locale.word('due')}: {locale.money(total)}"), skip=2)
    return sheets


def payslip(rng):
    sheets, locale = _start(rng, "Sample Works Ltd")
    unit = rng.choice([1, 1, 100])
    earnings = [rng.randrange(1500, 6000) * 100] + [
        _price(rng, 60_000) // unit * unit for _ in range(rng.randint(1, 3))
    ]
    gross = sum(earnings)
    deductions = [round(gross * rng.uniform(0.01, 0.12) / unit) * unit for _ in range(rng.randint(2, 4))]
    pay = zip(["Basic", "Overtime", "Bonus", "Travel"], earnings, strict=False)
    taken = zip(["Income tax", "Pension", "Insurance", "Union"], deductions, strict=False)
    left = [(name, amount, "line") for name, amount in pay] + [(locale.word("gross"), gross, "subtotal")]
    right = [(name, amount, "line") for name, amount in taken] + [
        (locale.word("deductions"), sum(deductions), "subtotal")
    ]
    net = locale.money(gross - sum(deductions))
    sheets.row()
    if rng.random() < 0.5:
        depth = max(len(left), len(right))
        for side in (left, right):
            side[-1:-1] = [None] * (depth - len(side))
        for pair in zip(left, right, strict=True):
            sides = [(x, it) for x, it in zip((50, 320), pair, strict=True) if it]
            sheets.row(*[cell for x, it in sides for cell in ((x, it[0]), (-x - 225, locale.plain(it[1]), it[2]))])
        x = rng.choice([50, 320])
        sheets.row((x, locale.word("net")), (-x - rng.choice([150, 225]), net, "total"), skip=1)
    else:
        months = rng.choice([0, 0, 3, 7])
        for side in (left, right):
            for name, amount, role in side:
                sheets.row(
                    (50, name), (-400, locale.plain(amount), role), (-545, locale.plain(amount * months) * bool(months))
                )
            sheets.row()
        sheets.row((50, locale.word("net")), (-400, net, "total"))
    return sheets


def statement(rng, lines=None):
    sheets, locale = _start(rng, "Example Bank")
    layout = rng.choice(["two columns", "two columns", "signed", "newest first", "daily", "no balances"])
    opening = balance = rng.randrange(20_000, 500_000)
    entries = []
    for index in range(lines or rng.choice([6, 12, 25, 60])):
        amount = rng.randrange(800, 3000) * 100 if index % 11 == 4 else -_price(rng, 30_000)
        entries.append((1 + index // 3, amount, balance := balance + amount))
    first, last = (balance, opening) if layout == "newest first" else (opening, balance)
    sheets.row((120, locale.word("balance")), (-545, locale.plain(first), "balance"), skip=2)
    for index, (day, amount, after) in enumerate(entries[::-1] if layout == "newest first" else entries):
        if sheets.y > 740 and layout == "two columns":
            carried = (120, locale.word("balance")), (-545, locale.plain(after - amount))
            sheets.row(*carried)
            sheets.new_page()
            sheets.row(*carried)
        cells = [(-545 if layout == "no balances" else -450, locale.plain(amount), "line")]
        if layout in ("two columns", "daily"):
            cells = [(-450 if amount > 0 else -370, locale.plain(abs(amount)), "line")]
        if layout != "no balances" and (layout != "daily" or index % 3 == 2):
            cells.append((-545, locale.plain(after), "balance"))
        sheets.row(
            (50, f"{FIRST_DAY + timedelta(day):%d/%m/%Y}"),
            (120, "Salary" if amount > 0 else rng.choice(PAYEES)),
            *cells,
        )
    sheets.row((120, locale.word("balance")), (-545, locale.plain(last), "total"))
    return sheets


def receipt(rng):
    sheets, locale = _start(rng, "Corner Grocer")
    total = 0
    for _ in range(rng.randint(2, 9)):
        count, price = rng.choice([1, 1, 1, 2, 3]), _price(rng, 3000)
        sheets.row((50, rng.choice(GOODS)), (-260, locale.plain(count * price), "line"))
        if count > 1:
            sheets.row((60, f"{count} x {locale.plain(price)}"))
        total += count * price
    sheets.row((50, locale.word("total")), (-260, locale.plain(total), "total"))
    handed = rng.choice([total, total // 1000 * 1000 + 1000])
    sheets.row((50, locale.word("paid")), (-260, locale.plain(handed)))
    sheets.row((50, "Change"), (-260, locale.plain(handed - total)))
    tax = round(total * 19 / 119)
    sheets.row(
        (50, "19%"), *[(x, locale.plain(it)) for x, it in ((-140, total - tax), (-200, tax), (-260, total))], skip=1
    )
    return sheets


KINDS = {"invoice": invoice, "payslip": payslip, "statement": statement, "receipt": receipt}


def specimen(kind, seed):
    return KINDS[kind](random.Random(f"{kind} {seed}"))
