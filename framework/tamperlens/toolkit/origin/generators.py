"""What image generators and phones' AI editors write into the files that they make."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from PIL.ExifTags import Base

from tamperlens.toolkit.byte_search import match_ends
from tamperlens.toolkit.wording import quoted

if TYPE_CHECKING:
    from tamperlens.api.page import Exhibit
    from tamperlens.toolkit.metadata import Metadata

# The IPTC's digital source types for pictures that a generative model made, or made part of.
GENERATED = re.compile(r"(trainedAlgorithmicMedia|compositeSynthetic)$", re.IGNORECASE)

# Names that count in a tag for the program or the maker. In a caption they may be what the picture is about.
_NAMES = re.compile(
    r"\b(stable[ _-]?diffusion|sdxl|midjourney|dall[ ·•-]?e|gpt-(4o|image)|chatgpt|openai|adobe firefly|novelai"
    r"|comfyui|automatic1111|invokeai|fooocus|draw things|dreamstudio|stability[ .]?ai|ideogram|leonardo[ .]?ai"
    r"|flux\.\d|black forest labs|google (ai|imagen|gemini)|nano banana|bing image creator|meta ai|grok|nightcafe"
    r"|recraft|seedream|image playground|apple photos (clean up|generative)|generative (fill|expand|edit|erase|remove)"
    r"|magic (eraser|editor)|galaxy ai|ai eraser)(?![a-z])",
    re.IGNORECASE,
)
_DECLARATION = re.compile(
    r"^\W*(ai[ -]generated|(generated|made|edited|modified|imagined) (by|with) (\w+ )?(ai|clean up))\b", re.IGNORECASE
)
_SETTINGS = {
    "Stable Diffusion": re.compile(r"Steps: \d+, (Sampler|Size|CFG scale|Seed): |\"sui_image_params\""),
    "ComfyUI": re.compile(r"\"class_type\":\s*\"|\"last_node_id\":"),
    "Midjourney": re.compile(r"Job ID: [\da-f]{8}-[\da-f]{4}-[\da-f]{4}-"),
}
_KEYWORDS = {"invokeai_metadata": "InvokeAI", "sd-metadata": "InvokeAI", "fooocus_scheme": "Fooocus"}
_CHINESE_LABEL = re.compile(r"\"Label\"\s*:\s*\"?1")  # GB 45438-2025; 2 and 3 mean "may be" and "is suspected to be"
_SAMSUNG_EDIT = rb'genAIType\\{0,7}":\\{0,7}"?[1-9]'  # in the gallery's record of edits, which follows the picture

_MAKER_TAGS = (Base.Software, Base.ProcessingSoftware, Base.Make, Base.Model, Base.Artist, Base.HostComputer)
_MAKER_PROPERTIES = ("CreatorTool", "softwareAgent", "Credit", "creator", "Software")
_MAKER_KEYWORDS = ("Software", "Source", "Author")
_CAPTION_TAGS = (Base.ImageDescription, Base.UserComment, Base.XPComment)
_CAPTION_PROPERTIES = ("description", "UserComment", "parameters")


# The sizes that generators write, with the longer side first: GPT Image and DALL·E, Stable Diffusion XL, Gemini and
# Imagen, and Midjourney. Those that no camera's or screen's shape gives when it is shrunk are telling.
_ORDINARY_SIZES = {(1024, 1024), (1536, 1024), (2048, 2048), (1254, 1254), (1344, 896), (1248, 832), (1448, 1086)}
_TELLING_SIZES = {
    *((1792, 1024), (1672, 941), (1402, 1122)),
    *((1152, 896), (1216, 832), (1344, 768), (1536, 640)),
    *((1184, 864), (1536, 672), (1408, 768), (1280, 896), (1376, 768), (1264, 848), (1200, 896), (1152, 928)),
    *((2816, 1536), (2752, 1536), (2528, 1696), (2400, 1792), (2304, 1856), (2560, 1792)),
    *((1456, 816), (1232, 928), (2912, 1632), (2464, 1856)),
}
_IN_A_MANIFEST = rb"digitalsourcetype/(trainedAlgorithmicMedia|compositeWithTrainedAlgorithmicMedia)"


def has_generators_size(metadata: Metadata, exhibit: Exhibit, size: tuple[int, int]) -> bool:
    """Whether a picture with no camera facts is of a size that generators write, and that shrinking does not explain.

    Generators write PNG or WebP, and people who shrink a photograph save a JPEG.
    """
    sizes = _TELLING_SIZES if exhibit.format == "jpeg" else _TELLING_SIZES | _ORDINARY_SIZES
    return not metadata.device and (max(size), min(size)) in sizes


def is_declared_generated(metadata: Metadata, exhibit: Exhibit) -> bool:
    """By the metadata, or by content credentials, whether or not those are intact."""
    return any(declarations(metadata, exhibit)) or any(match_ends(exhibit.path, _IN_A_MANIFEST))


def declarations(metadata: Metadata, exhibit: Exhibit) -> Iterator[str]:
    """A sentence for each place in which the file says that generative AI made it, or a part of it."""
    declares = "The metadata declares that generative AI made this picture or a part of it"
    if any(map(GENERATED.search, metadata.xmp["DigitalSourceType"] + metadata.xmp["DigitalSourceFileType"])):
        yield f"{declares}."
    makers = [*map(metadata.text, _MAKER_TAGS), *(metadata.texts.get(keyword, "") for keyword in _MAKER_KEYWORDS)]
    makers += [value for name in _MAKER_PROPERTIES for value in metadata.xmp[name]]
    captions = [*map(metadata.text, _CAPTION_TAGS), *metadata.texts.values()]
    captions += [value for name in _CAPTION_PROPERTIES for value in metadata.xmp[name]]
    names = [name for name, pattern in _SETTINGS.items() if any(map(pattern.search, makers + captions))]
    for name in names + [name for keyword, name in _KEYWORDS.items() if keyword in metadata.texts]:
        yield f"The file holds the settings with which generative AI ({name}) made this picture or a part of it."
    for text in (*filter(_NAMES.search, makers), *filter(_DECLARATION.search, makers + captions)):
        yield f"{declares}: {quoted(text)}."
    labels = [*metadata.xmp["AIGC"], metadata.texts.get("AIGC", ""), *(text for text in captions if '"AIGC"' in text)]
    if any(map(_CHINESE_LABEL.search, labels)) or metadata.xmp["AISystemUsed"]:
        yield f"{declares}."
    if exhibit.format in ("jpeg", "heic", "png") and any(match_ends(exhibit.path, _SAMSUNG_EDIT)):
        yield "The phone's gallery recorded that generative AI changed this picture."
