import json
import struct
import zlib

import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from tamperlens import Exhibit
from tamperlens.toolkit.metadata import metadata_of
from tests.formats.pictures import encoded, photo, written

SETTINGS = "a dented car\nSteps: 30, Sampler: Euler a, CFG scale: 7, Seed: 1"
GRAPH = json.dumps({"3": {"class_type": "KSampler", "inputs": {}}})
SOURCE = 'x:DigitalSourceType="http://cv.iptc.org/newscodes/digitalsourcetype/trainedAlgorithmicMedia"'


def packet(attributes="", body=""):
    names = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:x="urn:x"'
    return f"<rdf:RDF {names}><rdf:Description {attributes}>{body}</rdf:Description></rdf:RDF>".encode()


def png_ending_with(kind, data):
    """The chunk follows the pixels."""
    content, chunk = encoded(photo(), "png"), kind + data
    return content[:-12] + struct.pack(">I", len(data)) + chunk + struct.pack(">I", zlib.crc32(chunk)) + content[-12:]


def tagged(first=(), second=(), gps=(), format="jpeg"):
    exif = Image.Exif()
    exif.update({**dict(first), IFD.Exif: dict(second), IFD.GPSInfo: dict(gps)})
    return encoded(photo(), format, exif=exif.tobytes())


DECLARED = {
    "Automatic1111 in a PNG": png_ending_with(b"tEXt", b"parameters\0" + SETTINGS.encode()),
    "Automatic1111 in a JPEG": tagged(second={Base.UserComment: b"UNICODE\0" + SETTINGS.encode("utf-16-be")}),
    "ComfyUI, packed": png_ending_with(b"zTXt", b"prompt\0\0" + zlib.compress(GRAPH.encode())),
    "ComfyUI in a WebP": tagged({Base.Model: f"prompt:{GRAPH}"}, format="webp"),
    "a name in EXIF": tagged({Base.Software: "Midjourney v6"}),
    "a caption that says so": tagged({Base.ImageDescription: "AI generated image"}),
    "XMP after the pixels": png_ending_with(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + packet(SOURCE)),
    "Apple": encoded(photo(), xmp=packet('x:Credit="Apple Photos Clean Up"')),
    "Google": encoded(photo(), xmp=packet(body="<x:Credit>Edited with Google AI</x:Credit>")),
    "Samsung": encoded(photo()) + rb'PhotoEditor_Re_Edit_Data{"data":"{\"genAIType\":1}"}SEFT',
    "China's label": png_ending_with(b"tEXt", b'AIGC\0{"Label":"1"}'),
}
HONEST = {
    "a caption about a generator": tagged({Base.ImageDescription: "A talk on Midjourney and Stable Diffusion"}),
    "a photographer's name": tagged({Base.Artist: "Dallen Grokowski"}),
    "a camera named Firefly": tagged({Base.Make: "Hawkeye", Base.Model: "Firefly 8S"}),
    "a crop in Samsung's gallery": encoded(photo()) + b'PhotoEditor_Re_Edit_Data{"genAIType":0}SEFT',
    "a damaged chunk": png_ending_with(b"zTXt", b"prompt\0\0not zlib"),
}


@pytest.mark.parametrize("name", DECLARED)
def test_what_a_generator_declares_is_suspicious(screen, name):
    [finding] = screen(DECLARED[name]).evidence
    assert "generative AI" in finding.summary


@pytest.mark.parametrize("name", HONEST)
def test_what_only_resembles_a_declaration_is_not(screen, name):
    assert not screen(HONEST[name]).evidence


@pytest.mark.parametrize(
    ("latitude", "place"), [((33, 30, 0), (-33.5, 151.25)), ((333, 0, 0), None), ((1,), None)], ids=str
)
def test_the_device_and_the_place_are_read(tmp_path, latitude, place):
    gps = {GPS.GPSLatitudeRef: "S", GPS.GPSLatitude: latitude, GPS.GPSLongitude: (151, 15, 0)}
    content = tagged({Base.Make: "Canon", Base.Model: "Canon A40"}, gps=gps)
    metadata = metadata_of(Exhibit(written(tmp_path, content), "jpeg"))
    assert (metadata.device, metadata.place) == ("Canon A40", place)
