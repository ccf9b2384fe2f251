"""Invented invoices in varied styles, made by common producers."""

import html
import random
import shutil
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from reportlab.platypus import SimpleDocTemplate, Table

GOODS = ["Labour", "Bumper, rear", "Paint and materials", "Towing", "Hire car", "Glass", "Disposal", "Inspection"]
FONTS = ["Liberation Sans", "Liberation Serif", "DejaVu Sans", "Liberation Mono"]
FORMATS: list[Callable[[float], str]] = [
    lambda value: f"{value:,.2f}",
    lambda value: f"${value:,.2f}",
    lambda value: f"{value:,.2f} €".translate(str.maketrans(",.", ".,")),
    lambda value: f"{value:,.2f} €".translate(str.maketrans(",.", " ,")),
]


@dataclass(frozen=True)
class Invoice:
    """The last row is the total, whose amount may be set in a font, a size and a colour of its own."""

    title: str
    rows: list[list[str]]
    font: str
    size: float
    total_style: str

    @classmethod
    def invented(cls, seed: int) -> "Invoice":
        rng = random.Random(seed)
        money, rows, net = rng.choice(FORMATS), [["Item", "Quantity", "Price", "Amount"]], 0.0
        for name in rng.sample(GOODS, rng.randint(1, len(GOODS))):
            quantity, price = rng.randint(1, 9), rng.randint(300, 60000) / 100
            rows.append([name, str(quantity), money(price), money(quantity * price)])
            net += quantity * price
        rows += [[name, "", "", money(share * net)] for name, share in (("Net", 1), ("Tax", 0.2), ("Total", 1.2))]
        styles = ["", "font-weight:bold", "font-size:16pt;font-family:DejaVu Serif", "color:#333;font-weight:bold"]
        title = f"Invoice {rng.randint(10000, 99999)} of {rng.randint(10, 28)}.03.2026"
        return cls(title, rows, rng.choice(FONTS), rng.choice([8, 9, 10, 10.5, 12]), rng.choice(styles))

    def as_html(self) -> str:
        def row(cells: list[str], style: str) -> str:
            name, *numbers, last = map(html.escape, cells)
            middle = "".join(f'<td align="right">{number}</td>' for number in numbers)
            return f'<tr><td>{name}</td>{middle}<td align="right"><span style="{style}">{last}</span></td></tr>'

        rows = "".join(row(cells, self.total_style * (cells is self.rows[-1])) for cells in self.rows)
        style = f"body,td{{font-family:{self.font};font-size:{self.size}pt}}"
        return f'<meta charset="utf-8"><style>{style}</style><h1>{self.title}</h1><table width="100%">{rows}</table>'


def by_reportlab(invoices: Sequence[Invoice], folder: Path) -> None:
    for number, invoice in enumerate(invoices):
        style = [("ALIGN", (1, 0), (-1, -1), "RIGHT"), ("FONTSIZE", (0, 0), (-1, -1), invoice.size)]
        style += [("FONTNAME", (-1, -1), (-1, -1), "Helvetica-Bold")] * bool(invoice.total_style)
        story = [Table([[invoice.title]]), Table(invoice.rows, style=style)]
        SimpleDocTemplate(str(folder / f"reportlab-{number}.pdf")).build(story)


def by_fpdf(invoices: Sequence[Invoice], folder: Path) -> None:
    from fpdf import FPDF

    for number, invoice in enumerate(invoices):
        pdf = FPDF()
        pdf.core_fonts_encoding = "cp1252"
        pdf.add_page()
        pdf.set_font("Times", size=invoice.size)
        pdf.cell(text=invoice.title, new_x="LMARGIN", new_y="NEXT")
        with pdf.table(invoice.rows, text_align=("LEFT", "RIGHT", "RIGHT", "RIGHT")):
            pass
        pdf.output(str(folder / f"fpdf-{number}.pdf"))


def by_typst(invoices: Sequence[Invoice], folder: Path) -> None:
    import typst

    for number, invoice in enumerate(invoices):
        cells = ", ".join(f'"{cell}"' for row in invoice.rows for cell in row)
        source = f"= {invoice.title}\n#table(columns: 4, align: (left, right, right, right), {cells})"
        typst.compile(source.encode(), folder / f"typst-{number}.pdf", ignore_system_fonts=True)


def by_chromium(invoices: Sequence[Invoice], folder: Path) -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for number, invoice in enumerate(invoices):
            page.set_content(invoice.as_html())
            page.pdf(path=folder / f"chromium-{number}.pdf", display_header_footer=bool(number % 2))


def by_libreoffice(invoices: Sequence[Invoice], folder: Path) -> None:
    sources = [folder / f"libreoffice-{number}.html" for number in range(len(invoices))]
    for source, invoice in zip(sources, invoices, strict=True):
        source.write_text(invoice.as_html(), "utf-8")
    subprocess.run(
        ["soffice", "--infilter=HTML (StarWriter)", "--convert-to", "pdf", "--outdir", folder, *sources],
        capture_output=True,
        check=True,
    )
    for source in sources:
        source.unlink()


PRODUCERS = [by_reportlab, by_fpdf, by_typst, by_chromium, by_libreoffice]
