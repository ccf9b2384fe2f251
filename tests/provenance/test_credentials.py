import base64
import hashlib
import io
import json
import struct

import c2pa
import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD

from tamperlens_provenance import credentials
from tests.formats.pictures import encoded, photo

SOURCES = "http://cv.iptc.org/newscodes/digitalsourcetype/"


@pytest.fixture
def signed(signer):
    def sign(*actions, source="digitalCapture", format="jpeg", remote=None, content=None, steps=(), assertions=()):
        steps = [{"action": "c2pa.created", "digitalSourceType": SOURCES + source}, *steps]
        steps += [{"action": f"c2pa.{action}"} for action in actions]
        manifest = {"assertions": [{"label": "c2pa.actions", "data": {"actions": steps}}, *assertions]}
        key = c2pa.Signer.from_info(c2pa.C2paSignerInfo("es256", signer.chain, signer.key, None))
        with c2pa.Builder(json.dumps(manifest), context=c2pa.Context.from_dict(credentials.OFFLINE)) as builder:
            if remote:
                builder.set_remote_url(remote)
                builder.set_no_embed()
            builder.sign(
                key, f"image/{format}", io.BytesIO(content or encoded(photo(), format)), result := io.BytesIO()
            )
        return result.getvalue()

    return sign


@pytest.mark.parametrize("format", ["jpeg", "png", "webp", "tiff", "avif"])
def test_valid_credentials_are_a_note(screen, signed, format):
    found = screen(signed(format=format))
    assert not found.evidence
    assert "are valid. The signer, “Test signer”" in found.noted


def test_a_picture_changed_after_signing_is_suspicious(screen, signed):
    content = bytearray(signed())
    content[-500] ^= 1
    [finding] = screen(bytes(content)).evidence
    assert "the file changed after it was signed" in finding.summary


def test_credentials_altered_to_hide_ai_are_suspicious(screen, signed):
    content = signed(source="trainedAlgorithmicMedia").replace(b"trainedAlgorithmicMedia", b"x" * 23)
    [finding] = screen(content).evidence
    assert "altered after signing" in finding.summary


@pytest.mark.parametrize("source", ["trainedAlgorithmicMedia", "compositeWithTrainedAlgorithmicMedia"])
def test_declared_ai_is_suspicious(screen, signed, source):
    [finding] = screen(signed(source=source)).evidence
    assert "generative AI" in finding.summary


def test_a_declared_edit_is_suspicious_and_declared_handling_is_a_note(screen, signed):
    assert "declare an edit" in screen(signed("edited")).evidence[0].summary
    handled = screen(signed("cropped", "color_adjustments", source="computationalCapture"))
    assert not handled.evidence
    assert "color_adjustments, cropped" in handled.noted


def test_a_remote_manifest_is_not_fetched(screen, signed, listener, monkeypatch):
    content = signed(remote=listener.url) + b"jumdc2pa"  # the bytes that make the analyzer call the library
    calls = listener.calls
    assert "were not fetched" in screen(content).noted
    assert listener.calls == calls
    monkeypatch.setattr(credentials, "OFFLINE", {})
    screen(content)
    assert listener.calls > calls, "the library's defaults do fetch it"


def test_revocation_is_not_asked_about(screen, signed, listener):
    calls = listener.calls
    assert "are valid" in screen(signed()).noted
    assert listener.calls == calls


GENERATED = {"digitalSourceType": SOURCES + "trainedAlgorithmicMedia"}
METADATA = {
    "@context": {"Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/"},
    "Iptc4xmpExt:DigitalSourceType": SOURCES + "trainedAlgorithmicMedia",
}


@pytest.mark.parametrize(
    "where",
    [
        {"steps": [{"action": "c2pa.cropped", "related": [{"action": "c2pa.filtered", **GENERATED}]}]},
        {"assertions": [{"label": "c2pa.metadata", "data": METADATA, "kind": "Json"}]},
        {
            "assertions": [
                {
                    "label": "c2pa.actions.v2",
                    "data": {
                        "actions": [{"action": "c2pa.filtered"}],
                        "templates": [{"action": "c2pa.filtered", **GENERATED}],
                    },
                }
            ]
        },
    ],
    ids=["related", "metadata", "template"],
)
def test_ai_is_found_wherever_the_credentials_declare_it(screen, signed, where):
    [finding] = screen(signed(**where)).evidence
    assert "generative AI" in finding.summary


@pytest.fixture
def motion_photo(signed):
    """A picture and a clip, signed as a whole and in parts. The first part leaves out the credentials themselves."""
    picture, clip, size = encoded(photo()), b"\0\0\0\x18ftypmp42" + bytes(3000), 0x10000
    start = 4 + int.from_bytes(picture[4:6])  # after the JFIF segment

    def part(label, data, exclusions):
        digest = base64.b64encode(hashlib.sha256(data).digest()).decode()
        return {"label": label, "data": {"alg": "sha256", "hash": digest, "exclusions": exclusions}}

    for _ in range(4):  # until the credentials hold their own size
        places = [(0, len(picture) + size, "part"), (len(picture) + size, len(clip), "part__1")]
        parts = [
            {
                "location": {"byteOffset": offset, "length": length},
                "hashAssertion": {"url": f"self#jumbf=c2pa.assertions/c2pa.hash.data.{label}"},
                "optional": bool(offset),
            }
            for offset, length, label in places
        ]
        assertions = [
            part("c2pa.hash.data.part", picture, [{"start": start, "length": size}]),
            part("c2pa.hash.data.part", clip, []),
            {"label": "c2pa.hash.multi-asset", "data": {"parts": parts}},
        ]
        content = signed(content=picture + clip, assertions=assertions)
        size = len(content) - len(picture) - len(clip)
    return content, len(clip)


def test_a_photo_that_lost_its_motion_clip_is_intact(screen, motion_photo):
    content, clip = motion_photo
    assert "are valid" in screen(content).noted
    still = bytearray(content[:-clip])
    found = screen(bytes(still))
    assert (found.evidence, "motion clip, was removed" in found.noted) == ([], True)
    still[-500] ^= 1
    assert "changed after it was signed" in screen(bytes(still)).evidence[0].summary


def test_blanked_gps_tags_are_a_note_unless_the_signed_thumbnail_shows_an_edit(screen, signed):
    exif, rgb = Image.Exif(), photo(size=(600, 400)).copy()
    exif[IFD.GPSInfo] = {GPS.GPSLatitude: (51, 30, 26)}
    content = signed(content=encoded(rgb, exif=exif.tobytes()))
    blanked = content.replace(struct.pack(">6I", 51, 1, 30, 1, 26, 1), bytes(24))
    found = screen(blanked)
    assert (found.evidence, "GPS tags are blanked" in found.noted) == ([], True)
    rgb[260:340, 60:160] = photo("rocket")[20:100, :100]
    edited, scan = encoded(rgb), b"\xff\xda\0\x0c"
    [finding] = screen(blanked[: blanked.rindex(scan)] + edited[edited.rindex(scan) :]).evidence
    assert "thumbnail shows something else" in finding.summary
