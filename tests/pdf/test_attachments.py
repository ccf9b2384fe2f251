import io

import pikepdf
import pytest
from pikepdf import Array, AttachedFileSpec, Dictionary, Name

from tamperlens import formats
from tests.pdf.statements import drawing, pdf_of
from training.pdf.writer import scanned

LETTER = b"{\\rtf1 Dear customer}"


def on_a_comment(pdf, file):
    pdf.pages[0].Annots = Array([Dictionary(Subtype=Name.FileAttachment, Rect=[9, 9, 29, 29], FS=file.obj)])


def on_the_page(pdf, file):
    pdf.pages[0].AF = Array([file.obj])


def everywhere(pdf, file):
    on_a_comment(pdf, file)
    pdf.attachments["annex"], pdf.Root.AF = file, Array([file.obj])


@pytest.fixture
def unpacked(tmp_path):
    def files(attach, content, **options):
        with pikepdf.open(io.BytesIO(pdf_of(drawing()))) as pdf:
            attach(pdf, AttachedFileSpec(pdf, content, filename="annex", **options))
            pdf.save(tmp_path / "file")
        return [(file.name, file.data) for file in formats.unpack(tmp_path / "file")]

    return files


@pytest.mark.parametrize("attach", [on_a_comment, on_the_page, everywhere])
def test_a_file_comes_out_once_wherever_it_is_attached(unpacked, attach):
    assert unpacked(attach, scanned()) == [("annex", scanned())]


def test_a_document_that_cannot_be_screened_comes_out_unless_it_is_the_pdfs_own_source(unpacked):
    assert unpacked(everywhere, LETTER) == [("annex", LETTER)]
    assert unpacked(everywhere, LETTER, relationship=Name.Source) == []


def test_a_picture_is_screened_whatever_it_is_declared_to_be(unpacked):
    assert len(unpacked(everywhere, scanned(), relationship=Name.Source)) == 1
