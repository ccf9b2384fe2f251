"""Sets each kind of paper in its issuer's style."""

from __future__ import annotations

import unicodedata
from datetime import timedelta
from itertools import cycle
from random import Random

from training.applications.papers import Identity, Invoice, Paper, Payslip, Statement
from training.applications.sheet import Pairs, Sheet


def typeset(paper: Paper) -> bytes:
    """The paper as a PDF."""
    sheet = Sheet(paper.style, (400, 260) if isinstance(paper, Identity) else None)
    match paper:
        case Statement():
            _statement(sheet, paper)
        case Payslip():
            _payslip(sheet, paper)
        case Invoice():
            _invoice(sheet, paper)
        case Identity():
            _identity(sheet, paper)
    return sheet.pdf(paper.created)


def _head(sheet: Sheet, paper: Paper, title: str, role: str, fields: Pairs) -> None:
    """The issuer, the title, the addressee and the labelled fields."""
    style, own = paper.style, Random(paper.style.issuer)
    office = [own.choice(style.country.words("streets")).format(own.randint(1, 90)), style["towns"]]
    title = title.upper() if style.does("capitals", 0.3) else title
    match style.pick("head", ("stacked", "across", "title first", "right")):
        case "stacked":
            sheet.lines(sheet.left, [style.issuer], True, 1.8)
            sheet.lines(sheet.left, [", ".join(office)], scale=0.85)
            sheet.y += 10
            sheet.lines(sheet.left, [title], True, 1.3)
        case "across":
            sheet.text(sheet.right, title, True, True, 200, 1.5)
            sheet.text(sheet.left, style.issuer, True, room=270, scale=1.5)
            sheet.y += 16
            sheet.lines(sheet.left, office)
        case "title first":
            sheet.lines(sheet.left, [title], True, 1.9)
            sheet.lines(sheet.left, [style.issuer], True)
            sheet.lines(sheet.left, office)
        case "right":
            sheet.lines(sheet.at(0.58), [style.issuer], True, 1.4)
            sheet.lines(sheet.at(0.58), office)
            sheet.lines(sheet.left, [title], True, 1.5)
    sheet.y += 16
    names = paper.names if style.does("a line for each holder") else [f" {style['and']} ".join(paper.names)]
    way = style.pick("addressee", ("above", "beside", "labelled", "window"))
    if way == "labelled":
        sheet.fields([(style[role], f" {style['and']} ".join(paper.names)), *fields])
        sheet.lines(sheet.left, [", ".join(paper.address)])
    else:
        top = sheet.y
        caption = [style[role] + ":"] if style.does("caption", 0.7 if role == "customer" else 0.15) else []
        sheet.lines(
            sheet.at(0.6 if way == "window" else 0),
            [*caption, *names, *paper.address],
            end=0.45 if way == "beside" else 1,
        )
        below = sheet.y + 10
        sheet.y = below if way == "above" else top
        sheet.fields(fields, *{"above": (0, 1), "beside": (0.48, 1), "window": (0, 0.54)}[way])
        sheet.y = max(sheet.y, below)
    sheet.y += 12


def _grouped(account: str) -> str:
    return (
        account if account.strip("*").isdigit() else " ".join(account[at : at + 4] for at in range(0, len(account), 4))
    )


def _ledger(paper: Statement) -> tuple[list[str], list[float], int, list[tuple[list[str], int | None]]]:
    """A statement's headings, its columns' edges, how many of them hold words, and each row with its balance."""
    style, way = paper.style, paper.columns
    pattern = style.pick("dates", style.country.dates)
    if style.does("no years", 0.25) and not pattern.startswith("y"):
        pattern = pattern.rstrip("y").rstrip(" ,/-")
    valued = style.does("value dates", 0.3) and way != "by day" and not paper.weekdays
    dates = [style["date"], style["value_date"]][: 0 if way == "by day" else 1 + valued]
    sums = [style["out"], style["in"]] if way == "two" else [style["amount"]]
    sums += [style["balance"]] * paper.running
    edges = [index * (0.19 if paper.weekdays else 0.135) for index in range(len(dates) + 1)]
    edges += [1 - 0.14 * index for index in range(len(sums), -1, -1)]
    listed = list(zip(paper.entries, paper.balances(), strict=True))
    if way == "sections":
        listed.sort(key=lambda pair: pair[0].cents < 0)
    elif _newest_first(paper):
        listed.reverse()
    rows: list[tuple[list[str], int | None]] = []
    last = None
    for entry, balance in listed:
        day, text, cents = entry
        when = style.day(day, pattern)
        if paper.weekdays:
            when = f"{style.day(day + timedelta(paper.weekday_shift), 'EEE')} {when}"
        if way == "sections" and (last is None or (last.cents < 0) != (cents < 0)):
            rows.append(([""] * len(dates) + [style["out" if cents < 0 else "in"]], None))
        if way == "by day" and (last is None or last.day != day):
            rows.append(([when], None))
        if way == "two" and last and last.day == day and style.does("one date a day", 0.3):
            when = ""
        plain = style.money(abs(cents))
        figures = {
            "two": [plain, ""] if cents < 0 else ["", plain],
            "marked": [f"{plain} {style['marks'].split('/')[cents > 0]}"],
            "sections": [plain],
        }.get(way, ["+" * (cents > 0 and style.does("plus")) + style.money(cents, style.does("signs", 0.25))])
        if way == "signed" and style.does("trailing signs", 0.2):
            figures = [plain + "-+"[cents > 0]]
        cells = [*[when, style.day(day, pattern)][: len(dates)], text, *figures]
        rows.append((cells + [style.money(balance)] * paper.running, balance))
        if style.does("references", 0.25):
            rows.append(([""] * len(dates) + [f"Ref. {Random(str(entry)).randrange(10**9):09}"], balance))
        last = entry
    return [*dates, style["details"], *sums], edges, len(dates) + 1, rows


def _newest_first(paper: Statement) -> bool:
    return paper.columns != "sections" and paper.style.does("newest first", 0.15)


def _statement(sheet: Sheet, paper: Statement) -> None:
    style = paper.style
    fields = [(style["account"], _grouped(paper.account)), (style["period"], style.span(paper.start, paper.day))]
    branch = {"GB": ("Sort code", "99-41-07"), "IN": ("IFSC", "EXMP0004107"), "US": ("Routing number", "990041076")}
    fields.insert(1, branch.get(style.country.code, ("BIC", f"EXMP{style.country.code}2X")))
    fields += [(style["issued"], style.long_day(paper.day))] * style.does("date of issue")
    fields += [(style["sheet"], str(paper.start.month))] * style.does("numbered")
    _head(sheet, paper, style["statement"], "holder", fields)
    in_table = paper.columns != "sections" and not _newest_first(paper) and paper.running
    if not in_table or style.does("summary"):
        moved = [sum(abs(entry.cents) for entry in paper.entries if (entry.cents < 0) == out) for out in (False, True)]
        summary = zip(("opening", "in", "out", "closing"), (paper.opening, *moved, paper.closing), strict=True)
        pairs = [(style[term], style.money(cents, True)) for term, cents in summary]
        if style.does("summary across", 0.35):
            for line, cells in enumerate(zip(*pairs, strict=True)):
                sheet.row(cells, (0, 0.25, 0.5, 0.75, 1), 0, not line)
            sheet.y += 14
        else:
            sheet.fields(pairs, 0, 0.5, "flush")
    headings, edges, words, rows = _ledger(paper)

    def balance_row(term: str, cents: int | None) -> None:
        if in_table and cents is not None:
            gap = [""] * (len(headings) - words - 1)
            sheet.row([""] * (words - 1) + [style[term], *gap, style.money(cents)], edges, words, True)

    first, full = (int((sheet.height - 70 - top) / sheet.step) - 3 for top in (sheet.y, 80))
    pages = [rows[:first]] + [rows[at : at + full] for at in range(first, len(rows), full)]
    balance = paper.opening
    for number, page in enumerate(pages, 1):
        if number > 1:
            sheet.turn()
            sheet.lines(sheet.left, [f"{style.issuer}   {_grouped(paper.account)}", ""])
        sheet.row(headings, edges, words, True)
        balance_row("opening" if number == 1 else "brought", balance)
        for cells, after in page:
            sheet.row(cells, edges, words, after is None)
            balance = balance if after is None else after
        balance_row("closing" if number == len(pages) else "carried", balance)
        sheet.y = sheet.height - 36
        sheet.text(sheet.left, style["small_print"].format(style.money(100_000_00, True)), scale=0.75)
        sheet.text(sheet.right, style["page"].format(number, len(pages)), right=True, scale=0.75)


def _payslip(sheet: Sheet, paper: Payslip) -> None:
    style, own = paper.style, Random(paper.address[0])
    money, year = style.money, paper.earlier + paper.gross
    whole_month = paper.start.day == 1 and (paper.end + timedelta(1)).day == 1 and style.does("month by name", 0.4)
    period = style.day(paper.start, "MMMM yyyy") if whole_month else style.span(paper.start, paper.end)
    fields = [(style["staff_number"], str(own.randint(1000, 99999))), (style["pay_period"], period)]
    fields += [(style["pay_day"], style.long_day(paper.day))]
    fields += [(style["hired"], style.day(paper.start.replace(2018, own.randint(1, 12), 1)))] * style.does("hired")
    _head(sheet, paper, style["payslip"], "employee", fields)
    taken, taken_in_year = paper.deductions(paper.gross), paper.deductions(year)
    earned = [[style[term], money(cents)] for term, cents in paper.earnings.items()]
    deducted = [[style[term], money(cents)] for term, cents in taken.items()]
    totals = [style["gross"], money(paper.gross)], [style["deducted"], money(sum(taken.values()))]
    way = style.pick("table", ("to date beside", "side by side", "two columns", "list"))
    if way == "to date beside":
        edges = (0, 0.5, 0.75, 1)
        sheet.row([style["earnings"], style["this_period"], style["to_date"]], edges, bold=True)
        for cells in earned:
            sheet.row(cells, edges)
        sheet.row([*totals[0], money(year)], edges, bold=True)
        for cells, cents in zip(deducted, taken_in_year.values(), strict=True):
            sheet.row([*cells, money(cents)], edges)
        sheet.row([*totals[1], money(sum(taken_in_year.values()))], edges, bold=True)
    elif way == "side by side":
        top, earned = sheet.y, earned + [["", ""]] * (len(deducted) - len(earned))
        for side, (term, rows) in enumerate((("earnings", earned), ("deductions", deducted))):
            sheet.y, edges = top, tuple(edge + 0.52 * side for edge in (0, 0.32, 0.48))
            for index, cells in enumerate([[style[term], style["amount"]], *rows, totals[side]]):
                sheet.row(cells, edges, bold=index in (0, len(rows) + 1))
    elif way == "two columns":
        edges = (0, 0.38, 0.55, 0.66, 0.83, 1)
        sheet.row([style["details"], "Base", "%", style["earnings"], style["deductions"]], edges, bold=True)
        for label, value in [*earned, totals[0]]:
            sheet.row([label, "", "", value], edges)
        for (label, value), cents in zip(deducted, taken.values(), strict=True):
            sheet.row([label, money(paper.gross), money(round(cents / paper.gross * 10000)), "", value], edges)
        sheet.row([totals[1][0], "", "", "", totals[1][1]], edges, bold=True)
    else:
        for label, value in [*earned, totals[0], *([label, f"-{value}"] for label, value in deducted)]:
            sheet.row([label, value], (0, 0.5, 0.7), bold=label == totals[0][0])
    sheet.y += 14
    sheet.fields([(style["net"], money(paper.net, True))], 0.5, 1)
    if way != "to date beside":
        sheet.lines(sheet.left, [style["to_date"]], True, 1.1)
        so_far = [(style["gross"], money(year)), (style["tax"], money(taken_in_year["tax"]))]
        sheet.fields(so_far, 0, 0.7)
    for account, cents in zip(paper.accounts, (paper.net - paper.elsewhere, paper.elsewhere), strict=False):
        shown = f"****{account[-4:]}" if style.does("masks", 0.6) else _grouped(account)
        if paper.elsewhere or style.does("names the account", 0.7):
            sheet.row([f"{style['paid_to']} {shown}", money(cents) if paper.elsewhere else ""], (0, 0.6, 0.8))


def _invoice(sheet: Sheet, paper: Invoice) -> None:
    style, money, edges = paper.style, paper.style.money, (0, 0.5, 0.62, 0.81, 1)
    fields = [(style["number"], paper.number), (style["invoice_date"], style.long_day(paper.day))]
    fields += [(style["due"], style.long_day(paper.day + timedelta(14)))] * style.does("due date")
    _head(sheet, paper, style[paper.title], "customer", fields)
    sheet.row([style[term] for term in ("details", "quantity", "price", "amount")], edges, bold=True)
    for what, count, price in paper.items:
        sheet.row([what, str(count), money(price), money(count * price)], edges)
    sums = [(style["subtotal"], paper.subtotal), (f"{style['vat']} {paper.tax_rate}%", paper.total - paper.subtotal)]
    sums += [(style["total"], paper.total)] + [(style["paid"], paper.total), (style["left"], 0)] * paper.paid
    sheet.y += 10
    sheet.fields([(label, money(cents, style.does("signs"))) for label, cents in sums], 0.5, 1, "flush")


def unaccented(text: str) -> str:
    return unicodedata.normalize("NFKD", text.replace("ß", "ss")).encode("ascii", "ignore").decode()


def _checked(text: str) -> str:
    """The text with its ICAO 9303 check digit."""
    values = (0 if character == "<" else int(character, 36) for character in text)
    return text + str(sum(value * weight for value, weight in zip(values, cycle((7, 3, 1)))) % 10)


def _identity(sheet: Sheet, paper: Identity) -> None:
    style, holder = paper.style, paper.holder
    kind = Random(paper.number).choice((0, 0, 1, 1, 2))  # a card, a passport, or a licence without a zone
    given, expiry = f"{holder.given} {holder.middle}".strip(), paper.day + timedelta(1500)
    sheet.canvas.setFillColor(style.pick("card", ("#e6eee2", "#e3e9f3", "#f4e6e8")))
    sheet.canvas.rect(0, 0, sheet.width, sheet.height, stroke=0, fill=1)
    sheet.canvas.setFillColor("#9aa0a6")
    sheet.canvas.ellipse(25, 110, 95, 200, stroke=0, fill=1)
    sheet.left, sheet.right, sheet.y, sheet.size = 20, 385, 28, 9.5
    sheet.lines(20, [style.country.words("identity")[kind].upper()], True, 1.4)
    values = holder.surname.upper(), given.upper(), style.day(holder.born), paper.number, style.day(expiry)
    labels = style.country.words("identity_fields")
    if style.country.locale[:2] != "en" and style.does("bilingual"):
        labels = [f"{own} / {other}" for own, other in zip(labels, ("Surname", "Given names"), strict=False)] + labels[
            2:
        ]
    sheet.y += 6
    sheet.fields(list(zip(labels, values, strict=True)), 0.27, 1)
    spelt = f"{holder.surname}  {given}".upper().translate(str.maketrans({"Ä": "AE", "Ö": "OE", "Ü": "UE", "'": ""}))
    name = unaccented(spelt).replace("-", "<").replace(" ", "<")
    number, born, ends = _checked(paper.number), _checked(f"{holder.born:%y%m%d}"), _checked(f"{expiry:%y%m%d}")
    sex = "MF"[style.country.words("titles").index(holder.title)]
    if kind == 0:
        last = _checked(f"{number:<<25}{born}{ends}{'':<<11}")[-1]
        zone = [f"I<UTO{number:<<25}", f"{born}{sex}{ends}UTO{'':<<11}{last}", f"{name:<<30.30}"]
    else:
        last = _checked(f"{number}{born}{ends}{'':<<14}0")[-1]
        zone = [f"P<UTO{name:<<39.39}", f"{number}UTO{born}{sex}{ends}{'':<<14}0{last}"] * (kind == 1)
    sheet.canvas.setFont("Courier", 19 if kind == 0 else 13.5)
    for index, line in enumerate(reversed(zone)):
        sheet.canvas.drawString(22, 14 + 20 * index, line)
