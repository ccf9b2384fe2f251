"""The names of an archive's members, as each kind of program writes them, and archives that come as attachments."""

import io
import struct
import unicodedata
import zipfile
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tamperlens import Limits, Unreadable
from tamperlens.api.page import Exhibit
from tamperlens.formats import zip as zip_format
from tests.storage.test_intake import zipped


class UnflaggedName(zipfile.ZipInfo):
    """An entry whose name is written as given bytes, with no word of their encoding."""

    def __init__(self, raw, extra=b""):
        super().__init__(raw.hex())
        self.raw, self.extra = raw, extra

    def _encodeFilenameFlags(self):
        return self.raw, self.flag_bits


def names(*entries):
    archive = io.BytesIO(zipped(dict.fromkeys(entries, b"x")))
    return [member.name.removeprefix("in.zip/") for member in zip_format.members(archive, "in.zip", Limits())]


@pytest.mark.parametrize(
    ("encoding", "examples"),
    [
        ("utf-8", ["Müller/März.jpg", "領収書.pdf"]),
        ("cp437", ["Müller.jpg", "Größe.jpg", "Köln/Schäden.jpg", "résumé.pdf", "Straße.jpg", "Öl.jpg", "nº 5.jpg"]),
        ("cp850", ["São João.jpg", "Søren.jpg", "Álvaro/informação.pdf", "Töölö.jpg", "facture à payer.pdf"]),
        ("cp1252", ["Müller.jpg"]),
        (
            "cp932",
            ["表.jpg", "scan表.jpg", "ソフト/請求書.pdf", "予算表1.png", "テスト.jpg", "写真/領収書①.jpg", "車.jpg"],
        ),
        ("cp866", ["Фото/счёт.jpg", "Акт осмотра.pdf"]),
        ("gbk", ["照片/发票.jpg"]),
        ("cp949", ["사진/영수증.jpg"]),
        ("cp950", ["許功蓋/發票.jpg"]),
    ],
)
def test_a_name_in_an_unstated_encoding_is_read_as_it_was_written(encoding, examples):
    assert [name for example in examples for name in names(UnflaggedName(example.encode(encoding)))] == examples


def test_the_separate_accents_of_macos_are_composed():
    assert names(UnflaggedName(unicodedata.normalize("NFD", "Müller.jpg").encode())) == ["Müller.jpg"]


def test_a_unicode_path_field_is_used_unless_it_is_stale():
    def entry(raw, original):
        field = struct.pack("<BI", 1, zlib.crc32(original)) + "Łódź.jpg".encode()
        return UnflaggedName(raw, struct.pack("<HH", 0x7075, len(field)) + field)

    assert names(entry(b"?\xa2d?.jpg", b"?\xa2d?.jpg"), entry(b"M\x81ller.jpg", b"x")) == ["Łódź.jpg", "Müller.jpg"]
    assert names(entry(b"????.jpg", b"????.jpg")) == ["Łódź.jpg"]


@given(st.binary(min_size=1, max_size=12))
def test_any_bytes_give_one_name_that_stays_inside_the_archive(raw):
    (name,) = names(UnflaggedName(b"a" + raw.replace(b"._", b"") + b"z.jpg"))
    assert ".." not in name.split("/")


def test_a_folder_entry_that_ends_in_a_backslash_is_no_file():
    archive = io.BytesIO(zipped({"photos\\": b"", "photos\\a.jpg": b"a"}))
    assert [member.name for member in zip_format.members(archive, "in", Limits())] == ["in/photos/a.jpg"]


def test_an_attached_archive_gives_its_files_and_an_office_file_is_refused(tmp_path):
    path = tmp_path / "attached"
    path.write_bytes(zipped({"a/b.png": b"b", "inner.zip": zipped({"c.png": b"c"}), "large": bytes(999)}))
    found = list(zip_format.unpack(Exhibit(path, "zip"), Limits(file_bytes=900)))
    assert [(file.name, file.data) for file in found] == [("a/b.png", b"b"), ("inner.zip/c.png", b"c"), ("large", b"")]
    assert "limits.file_bytes" in found[-1].error

    path.write_bytes(zipped({"[Content_Types].xml": ""}))
    with pytest.raises(Unreadable, match="office document"):
        list(zip_format.unpack(Exhibit(path, "zip"), Limits()))
