"""The files inside a PDF: those that it lists, and those that hang on a page or a comment."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import pikepdf

# A damaged or missing part is common in honest files, and pikepdf reports it as any of these.
DAMAGE = (pikepdf.PikepdfError, AttributeError, LookupError, TypeError, ValueError, RuntimeError)


class AttachedFile(NamedTuple):
    """`specification` is its dictionary in the PDF."""

    name: str
    specification: Any

    @property
    def is_machine_copy(self) -> bool:
        """The PDF declares it as its own source, or as the data that its pages show."""
        return self.specification.get("/AFRelationship") in ("/Source", "/Data", "/Alternative")

    def read(self, most_bytes: int) -> bytes | None:
        """Its start, or None if it is missing or damaged. Only Deflate, the usual coding, stops decoding there."""
        with suppress(zlib.error, *DAMAGE):
            stream = self.specification.EF.get("/F", self.specification.EF.get("/UF"))
            if stream.get("/Filter") in ("/FlateDecode", ["/FlateDecode"]) and "/DecodeParms" not in stream:
                return zlib.decompressobj().decompress(stream.read_raw_bytes(), most_bytes)
            return stream.read_bytes()[:most_bytes]
        return None


def attached_files(pdf: pikepdf.Pdf) -> Iterator[AttachedFile]:
    """Each file once, however many places name it."""
    seen = set()
    for name, specification in _specifications(pdf):
        stream = None
        with suppress(*DAMAGE):
            name = str(specification.get("/UF") or specification.get("/F") or name)
            stream = specification.EF.get("/F", specification.EF.get("/UF")).objgen
        if stream is None or stream not in seen:
            seen.add(stream)
            yield AttachedFile(name.replace("\\", "/").rpartition("/")[2] or "unnamed", specification)


def _specifications(pdf: pikepdf.Pdf) -> Iterator[tuple[str, Any]]:
    if isinstance(tree := _entry(_entry(pdf.Root, "/Names"), "/EmbeddedFiles"), pikepdf.Dictionary):
        yield from pikepdf.NameTree(tree if tree.is_indirect else pdf.make_indirect(tree)).items()
    for owner in (pdf.Root, *(page.obj for page in pdf.pages)):
        on_comments = [_entry(annotation, "/FS") for annotation in _items(_entry(owner, "/Annots"))]
        for specification in _items(_entry(owner, "/AF")) + on_comments:
            if _entry(specification, "/EF") is not None:  # otherwise it only points to a file elsewhere
                yield "", specification


def _entry(dictionary: Any, key: str) -> Any:
    return dictionary.get(key) if isinstance(dictionary, pikepdf.Dictionary) else None


def _items(array: Any) -> list[Any]:
    return list(array.as_list()) if isinstance(array, pikepdf.Array) else [array]
