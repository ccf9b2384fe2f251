import csv
import io
import os
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select

from harness.pictures import counts, drain, outcomes, picture, pictures, run, submit
from tamperlens import Limits, WrongCall, scan
from tamperlens.filestore.files import StorageFault
from tamperlens.services.ingest import manifest, sources, submission
from tamperlens.store.files.pending_writes import PendingWrite
from tamperlens.store.schema.cases import cases
from tamperlens.store.verification import Verification


def found(path, **limits):
    return {str(Path(s.name).relative_to(path.parent)): s.error for s in sources.find([path], Limits(**limits))}


def zipped(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def test_clutter_is_passed_over_and_loops_and_pipes_are_named(tmp_path):
    folder = tmp_path / "in"
    for name in ("a.JPG", "Thumbs.db", ".DS_Store", "._a.JPG", "__MACOSX/b.jpg"):
        picture(folder / name, format="JPEG")
    (folder / "back").symlink_to(folder)
    (folder / "self").symlink_to(folder / "self")
    os.mkfifo(folder / "pipe")

    said = found(folder)

    assert list(said) == ["in/a.JPG", "in/back", "in/pipe", "in/self"]
    assert said["in/a.JPG"] is None
    assert "loops" in said["in/back"] and "pipe" in said["in/pipe"] and "symbolic links" in said["in/self"]


def test_any_name_is_stored_on_either_database(store, tmp_path):
    for name in ("فاتورة 发票.png", "line\nbreak.png", os.fsdecode(b"caf\xe9.png")):
        picture(tmp_path / name)
    submit(store, tmp_path, case="nul\0case")
    drain(store)
    assert {Path(r.file).name for r in outcomes(store)} == {"فاتورة 发票.png", "line\nbreak.png", "caf\\udce9.png"}
    assert not any(admitted.new for admitted in submit(store, tmp_path, case="nul\0case"))


def test_an_archive_is_screened_like_a_folder_and_no_path_leaves_it(sqlite_store, tmp_path):
    red = picture(tmp_path / "red.png", red=True).read_bytes()
    inner = zipped({"deep.png": red})
    members = {"../../escape.png": red, "/rooted.png": red, "inner.zip": inner, "__MACOSX/._x": b"", "d\\w.png": red}
    (tmp_path / "in.zip").write_bytes(zipped(members))
    submit(sqlite_store, tmp_path / "in.zip")
    drain(sqlite_store)

    said = {str(Path(r.file).relative_to(tmp_path / "in.zip")): r.verdict for r in outcomes(sqlite_store)}
    assert said == dict.fromkeys(["escape.png", "rooted.png", "inner.zip/deep.png", "d/w.png"], "suspicious")


@pytest.mark.parametrize("limit", ["archive_depth", "archive_files", "archive_bytes", "file_bytes"])
def test_an_archive_past_a_limit_is_refused_by_that_limit_s_name(tmp_path, limit):
    (tmp_path / "in.zip").write_bytes(zipped({"a.zip": zipped({"b": b"12", "c": b"34"})}))
    assert set(found(tmp_path / "in.zip").values()) == {None}
    (error,) = found(tmp_path / "in.zip", **{limit: 1}).values()
    assert f"limits.{limit}" in error


def test_a_damaged_member_costs_only_itself(sqlite_store, tmp_path):
    data = bytearray(zipped({name: picture(tmp_path / name, len(name)).read_bytes() for name in ("a.png", "bb.png")}))
    data[5000:5010] = bytes(10)
    (tmp_path / "in.zip").write_bytes(data)
    damaged, whole = submit(sqlite_store, tmp_path / "in.zip")
    assert "archive is damaged" in damaged.error and whole.error is None


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_member_that_would_unpack_in_unbounded_memory_is_refused(tmp_path, method):
    (tmp_path / "in.zip").write_bytes(zipped({"a.png": b"a"}, method))
    assert "another method than Deflate" in found(tmp_path / "in.zip")["in.zip/a.png"]


def test_an_overlong_index_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    (tmp_path / "in.zip").write_bytes(zipped({f"{n:060000}": b"" for n in range(20)}))
    monkeypatch.delattr(zipfile, "ZipInfo")
    assert "limits.archive_files" in found(tmp_path / "in.zip", archive_files=10)["in.zip"]


def test_an_office_file_is_not_unpacked(tmp_path):
    (tmp_path / "letter.docx").write_bytes(zipped({"[Content_Types].xml": "", "word/media/image1.png": ""}))
    assert list(found(tmp_path / "letter.docx")) == ["letter.docx"]


def test_an_interrupted_submission_picks_up_where_it_stopped(store, tmp_path, monkeypatch):
    monkeypatch.setattr(submission, "BATCH", 4)
    batches = submission.Submission(store, "case").take_paths([pictures(tmp_path, 10)])
    next(batches)
    batches.close()
    assert counts(store) == {"queued": 4}

    assert [admitted.new for admitted in submit(store, tmp_path)] == [False] * 4 + [True] * 6
    assert counts(store) == {"queued": 10}


def test_a_full_disk_stops_the_submission_and_blames_no_file(sqlite_store, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(StorageFault, match="No space left"):
        patch.setattr(os, "fsync", full)
        submit(sqlite_store, pictures(tmp_path, 3))
    assert counts(sqlite_store) == {}
    assert not [path for path in Path(sqlite_store.exhibits.root).rglob("*") if path.is_file()]
    assert [admitted.new for admitted in submit(sqlite_store, tmp_path)] == [True] * 3


def test_a_stream_past_the_limit_is_refused_and_not_stored(sqlite_store):
    with PendingWrite(sqlite_store) as pending:
        with pytest.raises(Exception, match=r"limits\.file_bytes"):
            pending.put(io.BytesIO(b"12345"), limit=4)
        pending.flush()
        assert not Path(sqlite_store.exhibits.root).exists()


cells = st.text(st.characters(categories=["L", "N"], include_characters=" ,;\"'-"), min_size=1).filter(str.strip)


@given(
    rows=st.lists(st.tuples(cells, cells), min_size=1, max_size=3),
    delimiter=st.sampled_from(",;\t"),
    above=st.sampled_from(["", "\ufeff", "sep=;\r\n", "\ufeffClaims, week 3\n\n"]),
    headings=st.sampled_from([("path", "case"), ("PATH ", " Case Reference"), ("File name", "case_ref")]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path_factory, rows, delimiter, above, headings, ending):
    path = tmp_path_factory.getbasetemp() / "manifest.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(above)
        lines = [("note", *headings), ("", "", ""), *(("x", *row) for row in rows), ()]
        csv.writer(file, delimiter=delimiter, lineterminator=ending).writerows(lines)
    assert [(row.path.name, row.reference) for row in manifest.rows(path)] == [(a.strip(), b.strip()) for a, b in rows]


def test_a_manifest_sends_files_to_their_cases_and_names_a_missing_one(sqlite_store, tmp_path):
    pictures(tmp_path / "scans", 2)
    (tmp_path / "list.csv").write_text("path,case\nscans\\00000.png,007\nscans/00001.png,\ngone.png,007\n")
    submit(sqlite_store, tmp_path / "list.csv")
    drain(sqlite_store)
    said = {Path(r.file).name: (r.case, r.error) for r in outcomes(sqlite_store)}
    missing = "The file could not be read: No such file or directory."
    assert said == {"00000.png": ("007", None), "00001.png": ("case", None), "gone.png": ("007", missing)}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"path,family\na.png,\na.png,nonesuch\n", "line 3: No family called 'nonesuch'"),
        (b"path,case\na.png,1\n,2\n", "line 3: the row has no path"),
        (b"name,amount\n", "no header with a `path` column"),
        ("path\ncafé.png".encode("cp1252"), "line 2: the path caf.\\.png is not UTF-8"),
        ("path\na.png".encode("utf-16"), "not UTF-8"),
        (b"path,Case No.,Case name\na.png,1,x\n", "'Case No.' and 'Case name' could each be the case"),
        (b"case,path\nSmith, J.,a.png\n", "line 2: the row has more cells"),
        (b"path,case,party\na.png,1,A\nb.png,1,B\n", "line 3: The case 1 belongs to the party A"),
    ],
)
def test_a_mistaken_manifest_is_refused_whole(sqlite_store, tmp_path, content, cause):
    (tmp_path / "list.csv").write_bytes(content)
    with pytest.raises(WrongCall, match=cause):
        submit(sqlite_store, picture(tmp_path / "a.png"), tmp_path / "list.csv")
    assert counts(sqlite_store) == {}


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("path,Case No.,Family name,Party ID", ("a", "b", "c", "d")),
        ("File name,File path,Claim #,Notes", ("b", "c", None, None)),
        ("Image,Claim number,case,Reference", ("a", "c", None, None)),
        ("Path (relative),Case handler,Case ref. no,Amount", ("a", "c", None, None)),
    ],
)
def test_a_manifests_plain_headings_are_read(tmp_path, header, expected):
    (tmp_path / "list.csv").write_text(f"{header}\na,b,c,d\n")
    (row,) = manifest.rows(tmp_path / "list.csv", pytest.fail)
    assert (row.path.name, row.reference, row.family, row.party) == expected


def test_a_column_that_may_be_the_case_is_named(tmp_path):
    (tmp_path / "list.csv").write_text("path;Aktenzeichen\na;1\n")
    warnings = []
    assert len(list(manifest.rows(tmp_path / "list.csv", warnings.append))) == 1
    assert "'Aktenzeichen', call that one `case`" in warnings[0]


def test_a_path_that_is_the_folder_of_the_file_name_is_joined_with_it(tmp_path):
    pictures(tmp_path / "scans", 2)
    (tmp_path / "list.csv").write_text("File name,File path\n00001.png,scans\n")
    assert [row.path for row in manifest.rows(tmp_path / "list.csv")] == [tmp_path / "scans" / "00001.png"]


def test_an_unused_column_need_not_be_utf_8(tmp_path):
    (tmp_path / "list.csv").write_bytes("path;Prénom;case\na.png;Zoë;7\n".encode("cp1252"))
    assert [row.reference for row in manifest.rows(tmp_path / "list.csv")] == ["7"]


def take(store, *paths, reference="case", **how):
    return [each for batch in submission.Submission(store, reference, **how).take_paths(paths) for each in batch]


def parties(store):
    with store.read() as connection:
        return dict(connection.execute(select(cases.c.reference, cases.c.party)).all())


def test_a_case_gains_a_party_and_never_changes_it(store, tmp_path):
    first, second = picture(tmp_path / "a.png"), picture(tmp_path / "b.png", 1)
    for party in (None, "P-1", None, "P-1"):
        take(store, first, party=party)
    with pytest.raises(WrongCall, match="belongs to the party P-1, not to P-2"):
        take(store, second, party="P-2")
    assert (parties(store), counts(store), len(list(store.exhibits.places()))) == ({"case": "P-1"}, {"queued": 1}, 1)

    (tmp_path / "list.csv").write_text("path,case,party\na.png,x,P-3\nb.png,y,\n")
    take(store, tmp_path / "list.csv", party="P-4")
    assert parties(store) == {"case": "P-1", "x": "P-3", "y": "P-4"}


def test_each_subfolder_can_be_a_case(sqlite_store, tmp_path):
    for name in ("one/a.png", "one/deep/b.png", "two/c.png", "loose.png"):
        picture(tmp_path / "in" / name)
    (tmp_path / "in" / "loose.zip").write_bytes(zipped({"x/d.png": b"d"}))
    (tmp_path / "more.zip").write_bytes(zipped({"three/e.png": b"e"}))
    run("submit", tmp_path / "in", tmp_path / "more.zip", "--case-per-folder", "--case", "rest", "--party", "P")
    drain(sqlite_store)
    found = {Path(record.file).stem: record.case for record in outcomes(sqlite_store)}
    assert found == {"a": "one", "b": "one", "c": "two", "d": "rest", "e": "three", "loose": "rest"}
    assert set(parties(sqlite_store).values()) == {"P"}


def test_a_file_is_one_exhibit_however_its_path_is_spelled(store, tmp_path, monkeypatch):
    folder = pictures(tmp_path / "in", 1)
    (folder / "twin.png").symlink_to(folder / "00000.png")
    (folder / "packed.zip").write_bytes(zipped({"a.png": b"a"}))
    for here, spelling in [(tmp_path, "in"), (tmp_path, folder), (folder, "."), (folder, "../in/")]:
        monkeypatch.chdir(here)
        take(store, spelling, reference=submission.default_reference([spelling]))
    assert (list(parties(store)), counts(store)) == ([str(folder)], {"queued": 3})


def test_a_repeated_scan_reports_a_file_as_it_was_last_named(sqlite_store, tmp_path, monkeypatch):
    path = picture(tmp_path / "a.png")
    monkeypatch.chdir(tmp_path)
    first, second = (record for spelling in ("a.png", path) for record in scan(spelling, jobs=1))
    assert (first.file, second.file, second.id) == ("a.png", str(path), first.id)


def test_a_missing_file_or_folder_that_is_supplied_later_leaves_no_failure(store, tmp_path, monkeypatch):
    (tmp_path / "list.csv").write_text("path\nlate.png\nfolder\nnever.png\n")
    submit(store, tmp_path / "list.csv")
    picture(tmp_path / "late.png")
    pictures(tmp_path / "folder", 1)
    monkeypatch.chdir(tmp_path)
    submit(store, "list.csv")
    drain(store)
    failed = {Path(record.file).name: bool(record.error) for record in outcomes(store, history=True)}
    assert failed == {"late.png": False, "00000.png": False, "never.png": True}
    assert list(Verification(store).faults()) == []


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_good_member_does_not_hide_a_refused_one_of_the_same_name(sqlite_store, tmp_path, monkeypatch):
    monkeypatch.setattr(submission, "BATCH", 1)
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        archive.writestr("a.png", b"hidden", zipfile.ZIP_LZMA)
        archive.writestr("a.png", b"shown")
    for _ in range(2):
        submit(sqlite_store, tmp_path / "in.zip")
        assert counts(sqlite_store) == {"queued": 1, "failed": 1}
