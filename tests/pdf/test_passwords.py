import io

import pikepdf
import pytest

from tamperlens import Exhibit, PasswordNeeded, formats
from tamperlens.testing.running import analyze_pages
from tamperlens.toolkit.pdf.documents import properties_of
from tamperlens_pdf import Pdf
from tests.pdf.statements import PATCH, amount, drawing, pdf_of
from training.pdf.writer import scanned

PASSWORD = "Zoë-1984"


def locked(content, password=PASSWORD, revision=6):
    with pikepdf.open(io.BytesIO(content)) as pdf:
        pdf.attachments["receipt.pdf"] = scanned()
        options = {"aes": False, "metadata": False} if revision < 4 else {}
        pdf.save(
            saved := io.BytesIO(), encryption=pikepdf.Encryption(user=password, owner="bank", R=revision, **options)
        )
    return saved.getvalue()


@pytest.fixture
def stored(tmp_path):
    def store(content):
        (path := tmp_path / "file").write_bytes(content)
        return path

    return store


@pytest.mark.parametrize("revision", [3, 4, 6])
def test_every_reader_opens_a_locked_pdf(stored, revision):
    path = stored(locked(pdf_of(drawing() + PATCH + amount("4,250.00")), revision=revision))
    [result] = analyze_pages(Pdf(), formats.read(path, password=PASSWORD))
    assert result.findings[0].values == {"was": "1,250.00", "now": "4,250.00"}
    assert [file.data for file in formats.unpack(path, password=PASSWORD)] == [scanned()]
    assert formats.sheet(path, 1, password=PASSWORD).min() == 0
    assert properties_of(Exhibit(path, "pdf", PASSWORD))["Producer"] == "Statement Engine 4"


@pytest.mark.parametrize("read", [formats.read, formats.unpack])
@pytest.mark.parametrize("given", [None, "guessed"])
def test_a_missing_or_wrong_password_is_asked_for_and_not_repeated(stored, read, given):
    with pytest.raises(PasswordNeeded, match="is wrong" if given else "locked with a password. Ask") as refusal:
        list(read(stored(locked(pdf_of(drawing()))), password=given))
    assert "guessed" not in str(refusal.value)


@pytest.mark.parametrize(
    "content", [scanned(), locked(scanned(), ""), locked(scanned())], ids=["open", "owner's", "pasted"]
)
def test_a_password_that_is_not_needed_or_ends_in_a_space_does_no_harm(stored, content):
    assert len(list(formats.read(stored(content), password=f"{PASSWORD} "))) == 1
