"""The wheel holds all that the product needs, and works away from the checkout."""

import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from harness.pictures import json_lines
from tamperlens.testing import sample_page

ROOT = Path(__file__).parents[1]
PACKAGES = [path.parent for path in ROOT.glob("*/tamperlens*/__init__.py")]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    return next(folder.glob("*.whl"))


def test_every_file_of_every_package_is_in_the_wheel(wheel):
    sources = {
        path.relative_to(package.parent).as_posix()
        for package in PACKAGES
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert len(PACKAGES) == 10
    assert sources - set(zipfile.ZipFile(wheel).namelist()) == set()


def test_the_wheel_screens_and_reports_with_no_checkout_pytorch_or_network(wheel, tmp_path):
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    (tmp_path / "site" / "sitecustomize.py").write_text(
        "import sys\n"
        "sys.modules['torch'] = None\n"
        "def refuse(event, _):\n"
        "    assert event not in ('socket.connect', 'socket.getaddrinfo'), 'the network was used'\n"
        "sys.addaudithook(refuse)\n"
    )
    # A bare environment sees the dependencies through the path, where the checkout's .pth file is not read.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    environment = {"PYTHONPATH": f"{tmp_path / 'site'}:{sysconfig.get_path('purelib')}", "PATH": "/usr/bin:/bin"}
    environment["TAMPERLENS_HOME"] = str(tmp_path / "home")
    for kind in ("photo", "document"):
        Image.fromarray(sample_page(kind).rgb).save(tmp_path / f"{kind}.jpg", quality=92)

    def run(*arguments):
        command = [tmp_path / "bare" / "bin" / "python", "-c", "from tamperlens.cli import main; main()", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, check=True, stdout=subprocess.PIPE, text=True)

    records = json_lines(run("scan", "photo.jpg", "document.jpg", "--case", "wheel", "--json").stdout)
    run("report", "wheel", "--output", "report.pdf")

    judged = [{result["analyzer"] for result in record["results"] if result["score"] is not None} for record in records]
    assert "splicing" in judged[0] and "document" in judged[1]
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")
