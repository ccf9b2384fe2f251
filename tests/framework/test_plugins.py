import random
import re
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import typst
from PIL import Image
from sqlalchemy import select

import tamperlens
from harness.pictures import counts, json_lines, outcomes, picture, run, running
from harness.servers import until
from tamperlens import Analyzer, Finding, Model, Result, testing
from tamperlens.config.registry import installed
from tamperlens.store.schema.results import maps
from tamperlens.toolkit.subject import BODY

ROOT = Path(__file__).parents[2]
PLAIN = """
from tamperlens import Analyzer
from tamperlens import Result
from tamperlens import hookimpl
class Plain(Analyzer):
    name, version, api_version = {name!r}, "1", {api}
    def analyze(self, page):
        return Result(0.0)
@hookimpl
def {hook}():
    return [Plain()]
"""


def plain(name, api=1, hook="tamperlens_analyzers"):
    return PLAIN.format(name=name, api=api, hook=hook)


def write_plugins(folder, **modules):
    for name, code in modules.items():
        (folder / f"{name}.py").write_text(code)
        info = folder / f"{name}-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[tamperlens]\n{name} = {name}\n")
    return folder


def pip_install(package, target):
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", target]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, package], check=True)
    return target


def tutorial():
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "plugins.md").read_text(), re.DOTALL)


def test_unusable_plugins_are_reported_and_the_rest_run(trial, install, tmp_path):
    broken = {
        "absent": "import no_such_module",
        "quitter": "raise SystemExit(3)",
        "future": plain("future", api=2),
        "a_thief": plain("provenance"),
        "typo": plain("typo", hook="tamperlens_analysers"),
    }
    install(write_plugins(tmp_path, **broken, sound=plain("sound")))

    listed = {line["name"]: line for line in json_lines(run("plugins", "list", "--json").stdout)}
    scanned = run("scan", picture(tmp_path / "a.png"), "--json")

    causes = ["no_such_module", "SystemExit", "API version 2", "already in use by tamperlens", "tamperlens_analysers"]
    assert all(cause in listed[name]["error"] for name, cause in zip(broken, causes, strict=True))
    assert (listed["provenance"]["plugin"], listed["provenance"]["enabled"]) == ("tamperlens", False)
    assert "sound" in [result["analyzer"] for result in json_lines(scanned.stdout)[0]["results"]]
    assert "the plugin absent is left out" in scanned.stderr


def test_a_new_plugin_installs_passes_its_tests_and_screens_a_file(install, tmp_path):
    run("plugins", "new", "my-check", cwd=tmp_path)
    assert len((tmp_path / "my-check" / "tamperlens_my_check.py").read_text().splitlines()) < 20
    install(pip_install(tmp_path / "my-check", tmp_path / "site"))

    subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path / "my-check", check=True)
    assert run("plugins", "check", "my-check").stdout.count("ok ") == len(testing.CHECKS)
    (record,) = json_lines(run("scan", picture(tmp_path / "a.png"), "--analyzer", "my-check", "--json").stdout)
    assert record["verdict"] == "no_traces"


def test_the_example_plugin_runs_through_a_celery_worker(sqlite_store, redis_url, install, tmp_path, monkeypatch):
    install(pip_install(ROOT / "plugins" / "example", tmp_path / "site"))
    monkeypatch.setenv("TAMPERLENS_BROKER_URL", redis_url)
    testing.check_analyzer("ela")
    run("submit", picture(tmp_path / "a.jpg"), "--kind", "photo")
    with running("worker", "--concurrency", "1"):
        until(lambda: counts(sqlite_store) == {"done": 1})

    ela = next(result for result in outcomes(sqlite_store)[0].results if result.analyzer == "ela")
    with sqlite_store.read() as connection:
        assert connection.scalars(select(maps.c.name).where(maps.c.result_key == ela.key)).all() == ["error level"]


def test_the_tutorial_s_case_analyzer_finds_a_second_claim(tmp_path):
    scope = {}
    exec(next(code for code in tutorial() if "CaseAnalyzer" in code), scope)
    bill = tmp_path / "bill.pdf"
    lines = "= Example Trading Ltd", "Invoice number: A-1001", "Invoice date: 14 March 2027", "Total due: £99.00"
    bill.write_bytes(typst.compile("\n\n".join(lines).encode()))
    testing.check_analyzer(scope["Receipts"]())
    found = testing.analyze_case(scope["Receipts"](), [bill], earlier=[bill], date="2027-03-01").findings
    assert [finding.cue for finding in found] == ["late", "claimed"]


def test_the_tutorial_s_code_does_what_it_says(sqlite_store, install, tmp_path):
    first, learner, *_, extender = tutorial()
    install(write_plugins(tmp_path, redaction=first, paper=learner, extras=extender))
    for name in ("redaction", "paper"):
        testing.check_analyzer(name)
    pixels = np.full((200, 300, 3), 230, np.uint8)
    pixels[50:80, 40:200] = 0
    np.save(tmp_path / "page.npy", pixels)
    np.save(tmp_path / "wide.npy", np.tile(pixels, (1, 4, 1)))

    page, wide = tamperlens.scan([tmp_path / "page.npy", tmp_path / "wide.npy"], analyzer="redaction", jobs=1)

    assert [finding.box for finding in page.evidence] == [(40, 50, 160, 30)]
    assert wide.kind == "panorama" != page.kind
    run("enrol", "forms", tmp_path / "page.npy")
    assert next(tamperlens.scan(tmp_path / "page.npy", analyzer="paper")).family == "forms"


def test_the_tutorial_s_later_steps_do_what_it_says(sqlite_store, install, tmp_path):
    _, _, extracting, whole, comparing, _, pretrained, extender = tutorial()
    register = "\nfrom tamperlens import hookimpl\n@hookimpl\ndef tamperlens_analyzers():\n    return [{}()]\n".format
    modules = {"draft": extracting, "sizes": whole, "again": comparing, "network": pretrained}
    modules = {name: code + register(name.title()) for name, code in modules.items()}
    install(write_plugins(tmp_path, **modules, extras=extender))
    # Any network that takes a picture will do.
    (tmp_path / "weights.onnx").write_bytes(BODY.read_bytes())
    for name in modules:
        testing.check_analyzer(name)
    page = np.full((200, 400, 3), 240, np.uint8)
    cv2.putText(page, "DRAFT COPY", (30, 100), cv2.FONT_HERSHEY_SIMPLEX, 1.5, (0, 0, 0), 3)
    Image.fromarray(page).save(tmp_path / "a.tif", save_all=True, append_images=[Image.fromarray(page[:150])])
    np.savez(tmp_path / "b.npz", first=page)
    (tmp_path / "b.npz").write_bytes(b"ALBUM" + (tmp_path / "b.npz").read_bytes())

    def scan(name, analyzer, **options):
        return next(tamperlens.scan(tmp_path / name, analyzer=analyzer, jobs=1, **options))

    assert scan("a.tif", "draft").evidence[0].values == {"word": "DRAFT"}
    assert [finding.page for finding in scan("a.tif", "sizes").evidence] == [2]
    assert scan("a.tif", "again", case="one", party="ann").verdict != "suspicious"
    attachment = scan("b.npz", "again", case="two", party="bo")
    assert (Path(attachment.file).name, attachment.verdict) == ("first.npy", "suspicious")
    assert [related.case for related in attachment.related] == ["one"]


class Faulty(Analyzer):
    name, version = "faulty", "1"


def faulty(**methods):
    return type("Faulty", (Faulty,), methods)()


def scribble(_, page):
    page.kind = "mine"
    return Result(0)


@pytest.mark.parametrize(
    ("methods", "check"),
    [
        ({"name": "Not valid", "analyze": lambda _, page: Result(0)}, "name"),
        ({"analyze": lambda _, page: Result(1.5)}, "Scores lie"),
        ({"analyze": lambda _, page: Result(1, [Finding("Far.", (0, 0, page.width + 1, 1))])}, "boxes and maps"),
        ({"analyze": lambda _, page: Result(1, map=page.gray)}, "boxes and maps"),
        ({"analyze": lambda _, page: Result(random.random())}, "same result"),
        ({"analyze": lambda _, page: Result(page.gray[20, 20] / 255)}, "Tiny"),
        ({"analyze": scribble}, "unchanged"),
        ({"analyze": lambda _, page: Result(0), "enrol": lambda _, pages: Model({"x": np.array([{}])})}, "saves"),
    ],
)
def test_each_check_catches_its_fault(methods, check):
    with pytest.raises(AssertionError, match=check):
        testing.check_analyzer(faulty(**methods))


@pytest.mark.parametrize(
    "name", ["splicing", "benford", "document", "colour-svm", "provenance", "pdf", "content", "reuse"]
)
def test_the_built_in_analyzers_keep_the_same_contract(name):
    assert installed().origins[name] == "tamperlens"
    testing.check_analyzer(name)
