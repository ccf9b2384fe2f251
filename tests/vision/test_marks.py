import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from tamperlens import Page
from tamperlens.toolkit.boxes import overlap
from tamperlens.toolkit.vision.generated.cues import generator_mark
from tamperlens.toolkit.vision.generated.marks import LABELS
from tamperlens_document import Document
from tamperlens_photo.splicing.analyzer import Splicing
from tests.photo.scenes import photo
from training.document.synthetic import Family

SCENE = cv2.resize(photo("chelsea"), (1024, 768))


def whitened(rgb, draw):
    """The picture under a mark of translucent white, as a messenger would pass it on."""
    mark = Image.new("L", rgb.shape[1::-1])
    draw(ImageDraw.Draw(mark), *mark.size)
    return Page((rgb + (255 - rgb) * (np.asarray(mark)[..., None] / 510)).astype(np.uint8)).resaved(75)


def with_shape(rgb, radius, power):
    """A star with hollow sides at a power of 3, and a disc at 1."""
    turns = np.linspace(0, 2 * np.pi, 200)
    circle = np.column_stack([np.cos(turns), np.sin(turns)])
    outline = radius * (np.sign(circle) * np.abs(circle) ** power - 2.33)
    return whitened(rgb, lambda pen, *size: pen.polygon((outline + size).ravel().tolist(), 255))


def with_label(words):
    font = ImageFont.load_default(24)
    return whitened(SCENE // 2, lambda pen, _, height: pen.text((20, height - 20), words, 255, font, "ls"))


@pytest.mark.parametrize("radius", [18, 24, 40])
def test_a_sparkle_is_boxed_and_a_disc_in_its_place_is_not(radius):
    [found] = generator_mark(with_shape(SCENE, radius, 2.8))
    assert overlap(found.box, (1024 - 3.33 * radius, 768 - 3.33 * radius, 2 * radius, 2 * radius)) > 0.7
    assert not generator_mark(with_shape(SCENE, radius, 1))


def test_a_label_is_quoted_and_a_cameras_stamp_is_no_label():
    [found] = generator_mark(with_label("AI-generated content"))
    assert "AI-generated content" in found.summary
    assert not generator_mark(with_label("Shot on AI quad camera"))


@pytest.mark.parametrize("words", ["豆包AI生成", "Contenuti generati dall'AI", "KI-generierter Inhalt", "Meta AI"])
def test_labels_in_other_languages_are_known(words):
    assert LABELS.search(words)


def test_both_analyzers_raise_an_alarm_for_the_mark():
    receipt = (Family("receipt", issuer=1).page(0) * 0.7).astype(np.uint8)
    for analyzer, rgb in ((Splicing(), SCENE), (Document(), receipt)):
        result = analyzer.using().analyze(with_shape(rgb, 24, 2.8))
        assert result.score >= result.strengths["generator-mark"] > 0.9
        assert "generator-mark" in {finding.cue for finding in result.findings if not finding.note}
