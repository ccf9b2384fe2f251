"""C2PA content credentials: whether they are intact, and what they declare."""

from __future__ import annotations

import io
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from PIL.ExifTags import GPS, IFD

from tamperlens.toolkit.byte_search import match_ends
from tamperlens.toolkit.evidence import Evidence, not_checked
from tamperlens.toolkit.metadata import metadata_of
from tamperlens.toolkit.origin.generators import GENERATED
from tamperlens.toolkit.wording import quoted
from tamperlens_provenance.hashes import file_matches, parts_match
from tamperlens_provenance.scoring import PROVEN, SHOWN

if TYPE_CHECKING:
    from tamperlens import Exhibit, PageSummary

CUE = "c2pa"
# The library would fetch remote manifests, revocation status and signers' identity documents.
OFFLINE = {
    "verify": {"remote_manifest_fetch": False, "ocsp_fetch": False},
    "core": {"allowed_network_hosts": [], "decode_identity_assertions": False},
}
_MANIFEST_STORE = rb"jumdc2pa"  # a JUMBF description box, and the start of C2PA's type
_FILE_CHANGED = "assertion.dataHash.mismatch"
_ALTERED = {"claimSignature.mismatch", "assertion.hashedURI.mismatch", "ingredient.manifest.mismatch"}
_CONTENT_ACTIONS = {"addedText", "deleted", "drawing", "edited", "placed"}
_HANDLING_ACTIONS = {"created", "opened", "published"}


def credential_evidence(exhibit: Exhibit, page: PageSummary) -> Iterator[Evidence]:
    if not any(match_ends(exhibit.path, _MANIFEST_STORE)):
        return
    import c2pa

    try:
        with (
            exhibit.path.open("rb") as file,
            c2pa.Context.from_dict(OFFLINE) as context,
            c2pa.Reader(exhibit.format, file, context=context) as reader,
        ):
            store, details, thumbnail = json.loads(reader.json()), json.loads(reader.detailed_json()), io.BytesIO()
            with suppress(KeyError, c2pa.C2paError):
                reader.resource_to_stream(
                    store["manifests"][store["active_manifest"]]["thumbnail"]["identifier"], thumbnail
                )
    except c2pa.C2paError.ManifestNotFound:  # those bytes belong to a picture inside this file
        return
    except c2pa.C2paError:
        yield not_checked(CUE, "The file carries C2PA content credentials that are damaged, and could not be read.")
        return
    # No trust list is shipped, so every signer is unknown.
    failures = {status["code"] for status in store.get("validation_status", [])} - {"signingCredential.untrusted"}
    active = store.get("active_manifest")
    assertions = details["manifests"].get(active, {}).get("assertion_store", {})
    # Some cameras leave their metadata out of the hash. The library reports that as a mismatch, hash unseen.
    if _FILE_CHANGED in failures and file_matches(assertions, exhibit.path):
        failures.remove(_FILE_CHANGED)
    if failures & _ALTERED:
        yield Evidence(CUE, "The C2PA content credentials are broken: they were altered after signing.", PROVEN)
    elif any(code.endswith("Hash.mismatch") for code in failures):
        yield from _what_changed(assertions, thumbnail.getvalue(), exhibit, page)
    elif failures:
        yield Evidence(CUE, f"The C2PA content credentials could not be confirmed ({', '.join(sorted(failures))}).")
    else:
        signer = quoted(store["manifests"].get(active, {}).get("signature_info", {}).get("issuer", "unnamed"))
        yield Evidence(CUE, f"The C2PA content credentials are valid. The signer, {signer}, was not verified.")
    if any(GENERATED.search(str(source)) for source in _values_of("digitalsourcetype", [store, details])):
        yield Evidence(CUE, "The C2PA content credentials declare that generative AI made this or a part of it.", SHOWN)
    yield from _declared_steps(list(store["manifests"].values()))


def _what_changed(
    assertions: dict[str, Any], thumbnail: bytes, exhibit: Exhibit, page: PageSummary
) -> Iterator[Evidence]:
    """The file is not the one that was signed. Phones change theirs in two ways that leave the picture alone."""
    picture, *extras = parts_match(assertions, exhibit.path) or [False]
    if picture:
        what = "was removed" if None in extras and False not in extras else "was changed"
        yield Evidence(
            CUE,
            "The picture is intact, as its C2PA content credentials show. What was stored after it, such as a motion "
            f"clip, {what}.",
        )
    elif exhibit.format != "pdf" and _has_blanked_place(exhibit):
        from tamperlens_provenance.thumbnail import thumbnail_evidence

        yield Evidence(
            CUE,
            "The GPS tags are blanked, as a phone does when it shares a picture. That breaks the C2PA content "
            "credentials, so they cannot vouch for the picture.",
        )
        yield from (found for found in thumbnail_evidence(thumbnail, page.load().rgb) if found.score)
    else:
        yield Evidence(CUE, "The C2PA content credentials are broken: the file changed after it was signed.", PROVEN)


def _has_blanked_place(exhibit: Exhibit) -> bool:
    """Whether zeros were written over the GPS tags. A camera without a fix writes 0/1, and never 0/0."""
    metadata = exhibit.cached(metadata_of)
    latitude = metadata.gps.get(GPS.GPSLatitude)
    if isinstance(latitude, tuple):
        return all(getattr(part, "denominator", 1) == 0 for part in latitude)
    return IFD.GPSInfo in metadata.exif and not metadata.gps


def _values_of(name: str, tree: Any) -> Iterator[Any]:
    """The values, at any depth of some JSON, of the keys that are this name after any prefix and in any case."""
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree) if isinstance(tree, list) else ():
        if str(key).lower().rpartition(":")[2] == name:
            yield value
        yield from _values_of(name, value)


def _declared_steps(manifests: list[dict[str, Any]]) -> Iterator[Evidence]:
    """What the file's own manifest and those of its ingredients say was done."""
    actions = [
        assertion["data"].get("actions", [])
        for manifest in manifests
        for assertion in manifest.get("assertions", [])
        if assertion["label"].startswith("c2pa.actions")
    ]
    done = {str(action).removeprefix("c2pa.") for action in _values_of("action", actions)} - _HANDLING_ACTIONS
    # Drawing on an empty canvas changes nothing that was there.
    had_content = any(manifest.get("ingredients") for manifest in manifests) or "drawing" not in done
    if had_content and (edits := done & _CONTENT_ACTIONS):
        yield Evidence(CUE, f"The C2PA content credentials declare an edit: {quoted(', '.join(sorted(edits)))}.", SHOWN)
    elif done:
        yield Evidence(CUE, f"The C2PA content credentials declare these steps: {quoted(', '.join(sorted(done)))}.")
