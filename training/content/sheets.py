"""Text placed on A4 pages, which can be saved as a PDF or drawn as a screenshot."""

import io
from dataclasses import dataclass, field

import pikepdf
import pypdfium2

from tamperlens.toolkit.words import Strip, Word

WIDTH, HEIGHT = 595, 842
TOP, BOTTOM = 60, 780
SIZE = 10
# Helvetica's widths in ems, near enough to align numbers on the right.
WIDTHS = {**dict.fromkeys(".,  iljtfI/:", 0.278), "'": 0.191, **dict.fromkeys("-()r", 0.333), "%": 0.889, "m": 0.833}
USUAL_WIDTH, CAPITAL_WIDTH = 0.556, 0.69


def width_of(text):
    return SIZE * sum(WIDTHS.get(it, CAPITAL_WIDTH if it.isupper() else USUAL_WIDTH) for it in text)


@dataclass
class Cell:
    """Text that begins at `x`, or ends at `-x` if that is negative. An amount has a `role`, such as "total"."""

    x: float
    text: str
    role: str | None = None
    page: int = 0
    y: float = 0

    @property
    def left(self):
        return self.x if self.x >= 0 else -self.x - width_of(self.text)


@dataclass
class Sheets:
    """Pages that are filled row by row."""

    pitch: float = 18
    cells: list[Cell] = field(default_factory=list)
    page: int = 0
    y: float = TOP

    def row(self, *cells, skip=0):
        """Adds a row of (x, text) and (x, text, role) after `skip` blank ones."""
        self.y += self.pitch * (1 + skip)
        if self.y > BOTTOM:
            self.new_page()
        self.cells += [Cell(*cell[:3], page=self.page, y=self.y) for cell in cells if cell[1]]

    def new_page(self):
        self.page, self.y = self.page + 1, TOP

    def words(self):
        """The words of each page, as `WORDS` would give them for the PDF."""
        pages = [[] for _ in range(self.page + 1)]
        for cell in self.cells:
            left = cell.left
            for text in cell.text.split():
                pages[cell.page].append(Word(text, Strip(left + width_of(text) / 2, cell.y, width_of(text), SIZE)))
                left += width_of(f"{text} ")
        return pages

    def pdf(self):
        document = pikepdf.new()
        names = {"Type": "/Font", "Subtype": "/Type1", "BaseFont": "/Helvetica", "Encoding": "/WinAnsiEncoding"}
        font = document.make_indirect(pikepdf.Dictionary(**{key: pikepdf.Name(it) for key, it in names.items()}))
        for number in range(self.page + 1):
            page = document.add_blank_page(page_size=(WIDTH, HEIGHT))
            page.Resources = pikepdf.Dictionary(Font=pikepdf.Dictionary(F=font))
            drawn = [
                f"BT /F {SIZE} Tf {it.left:.2f} {HEIGHT - it.y} Td <{it.text.encode('cp1252').hex()}> Tj ET"
                for it in self.cells
                if it.page == number
            ]
            page.Contents = document.make_stream("\n".join(drawn).encode())
        saved = io.BytesIO()
        document.save(saved, deterministic_id=True)
        return saved.getvalue()

    def picture(self, dpi=110):
        """The first page, as a Pillow image."""
        return pypdfium2.PdfDocument(self.pdf())[0].render(dpi / 72).to_pil().convert("RGB")
