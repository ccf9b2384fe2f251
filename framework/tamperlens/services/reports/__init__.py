"""A case's screening report. `report.html` lays it out once; `report.css` and `report.typ` style it as HTML and PDF."""

from __future__ import annotations

import base64
import re
import tempfile
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Literal

from markupsafe import Markup

from tamperlens.services.previews.renderer import PreviewRenderer
from tamperlens.services.reports import contents, templating
from tamperlens.store import audit

Format = Literal["pdf", "html"]

_TEMPLATES = templating.environment(__name__, ".")
_NAME_BYTES = 150  # File systems allow 255.


def file_name(reference: str, format: Format) -> str:
    """A name for a case's report that any file system takes, such as `CLM-412 screening report.pdf`."""
    safe = re.sub(r'[\\/:*?"<>|\s]+', " ", templating.legible(reference)).encode()[:_NAME_BYTES].decode(errors="ignore")
    return f"{safe.strip(' .')} screening report.{format}".lstrip()


def render(renderer: PreviewRenderer, case_id: int, format: Format, actor: str, reader: str | None = None) -> bytes:
    """Makes a case's report, and notes in the audit trail who asked for it. `reader` is their `confined_to`."""
    report = contents.gather(renderer, case_id, actor, reader)
    pictures: list[bytes] = []

    def source(jpeg: bytes) -> str:
        if format == "html":
            return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
        pictures.append(jpeg)
        return f"{len(pictures) - 1}.jpg"

    body = _TEMPLATES.get_template("report.html").render(report=report, source=source)
    if format == "html":
        made = _TEMPLATES.get_template("document.html").render(report=report, body=Markup(body)).encode()
    else:
        # The folder is this process's to remove, in case the sandbox is killed.
        with tempfile.TemporaryDirectory(prefix="tamperlens-") as folder:
            made = renderer.run(_typeset, Path(folder), body, pictures)
    with renderer.store.write() as connection:
        audit.record(connection, actor, "case.reported", report.case.public_id, format=format)
    return made


def _typeset(folder: Path, body: str, pictures: Sequence[bytes]) -> bytes:
    """Typst reads the body as XML data, so that nothing in a name or a note can be taken for its markup."""
    import typst

    (folder / "report.typ").write_bytes(resources.files(__name__).joinpath("report.typ").read_bytes())
    (folder / "report.xml").write_text(body, "utf-8")
    for number, jpeg in enumerate(pictures):
        (folder / f"{number}.jpg").write_bytes(jpeg)
    return typst.compile(str(folder / "report.typ"))
