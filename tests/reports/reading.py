"""Reads a case's report as its reader would."""

import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import pypdfium2
from PIL import Image


def fetch(site, case, format):
    answer = site.clerk.get(f"/api/v1/cases/{case['id']}/report.{format}")
    assert answer.status_code == 200, answer.text
    return answer.content


def words(site, case, format):
    if format == "pdf":
        text = " ".join(
            page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(fetch(site, case, "pdf"))
        )
    else:
        body = re.search("<article.*</article>", fetch(site, case, "html").decode(), re.DOTALL)[0]
        text = "".join(ElementTree.fromstring(body).itertext())
    return " ".join(text.split())


def pictures(site, case):
    found = re.findall(rb'src="data:image/jpeg;base64,([^"]+)"', fetch(site, case, "html"))
    return [np.asarray(Image.open(io.BytesIO(base64.b64decode(data)))).astype(int) for data in found]
