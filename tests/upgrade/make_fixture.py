"""Writes `COMMIT.tar.xz`: what a release stores, on SQLite and on PostgreSQL.

Install that release (ac9ad2d or f272afd) with the `dev` extra, and run this from the repository's root with its Python:

    RELEASE/.venv/bin/python -m tests.upgrade.make_fixture COMMIT

The archive holds `pages/`, and for each database `home/` and `answers.json`, which is what the release's API said.
"""

import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from contextlib import contextmanager
from email.message import EmailMessage
from pathlib import Path

import httpx
import numpy as np
from PIL import Image

from harness.servers import Postgres, free_port, listens, program, until
from training.document.synthetic import Family

FIRST_RELEASE = "ac9ad2d"
HERE = Path(__file__).resolve().parent
COMMAND = Path(sys.executable).with_name("tamperlens")
ENROLLED_PAGES = 10
PASSWORD = "correct horse battery"
WITH_SHADE = {
    "PYTHONPATH": str(HERE.parents[1] / "harness" / "trial_plugin"),
    "TAMPERLENS_ANALYZERS__DOCUMENT__ENABLED": "false",
    "TAMPERLENS_ANALYZERS__COLOUR_SVM__ENABLED": "false",
}


def write_pages():
    shop = Family("receipt")
    pages = {f"good/{number}.jpg": shop.page(number) for number in range(ENROLLED_PAGES)}
    pages |= {"honest.jpg": shop.page(20), "retyped.jpg": shop.edited(21, "retype")[0], "queued.jpg": shop.page(22)}
    Path("pages/good").mkdir(parents=True)
    for name, rgb in pages.items():
        Image.fromarray(rgb).save(f"pages/{name}", quality=50)
    grey = np.random.default_rng(0).integers(80, 120, (16, 16), np.uint8)
    for name, levels in {"grey": grey, "mirrored": grey[:, ::-1], "dark": grey // 2}.items():
        Image.fromarray(levels).save(f"pages/{name}.png")
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "claimant@example.org", "The receipt"
    mail.set_content("It is attached.")
    mail.add_attachment(Path("pages/retyped.jpg").read_bytes(), "image", "jpeg", filename="receipt.jpg")
    Path("pages/mail.eml").write_bytes(bytes(mail))


def command(*arguments, expect=0, input="", **environment):
    done = subprocess.run(
        [COMMAND, *arguments], stdout=subprocess.PIPE, text=True, input=input, env=os.environ | environment
    )
    assert done.returncode == expect, arguments
    return done.stdout.strip()


@contextmanager
def clients(*tokens):
    """Clients of a server that screens nothing."""
    port = free_port()
    with subprocess.Popen([COMMAND, "serve", "--port", str(port), "--jobs", "0"]) as server:
        try:
            until(lambda: listens(port))
            api = f"http://127.0.0.1:{port}/api/v1"
            yield [httpx.Client(base_url=api, headers={"Authorization": f"Bearer {t}"}, timeout=60) for t in tokens]
        finally:
            server.terminate()


def add_what_the_second_release_brought():
    """Links, attachments and a calibration, and the states that its faults left. Gives a demoted admin's token."""
    command("scan", "pages/mail.eml", "--case", "mailed", "--jobs", "1")
    command("calibrate", *(f"pages/good/{number}.jpg" for number in range(3)), "--false-alarms", "0.25")
    # The first two enrolments give the very same `shade` model, and all three the same `pdf` model.
    learnt = [
        json.loads(command("enrol", "forms", f"pages/{name}.png", "--replace", "--json", **WITH_SHADE))
        for name in ("grey", "mirrored", "dark")
    ]
    for verb in ("activate", "deactivate"):
        command("models", verb, learnt[1]["models"][0]["hash"])
    command("erase", "--strays", "--yes")  # The release lost track of the first one's pixels.
    command("user", "add", "demoted", "--role", "admin", input=PASSWORD)
    token = command("token", "create", "demoted", "--role", "admin")
    command("user", "change", "demoted", "--role", "reviewer")
    # A command that is run without the database's URL adds a second mark to the file storage.
    command("erase", "--case", "none", "--yes", expect=2, TAMPERLENS_DATABASE_URL="sqlite:///mistaken.db")
    return token


def fill(folder, release):
    os.environ["TAMPERLENS_HOME"] = str(folder / "home")
    tokens = {role: command("token", "create", role, "--role", role) for role in ("submitter", "admin")}
    command("enrol", "shop", "pages/good")
    paths = ["pages/honest.jpg", "pages/retyped.jpg", "pages/missing.jpg"]
    screened = command("scan", *paths, "--case", "screened", "--jobs", "1", "--json", expect=1)
    retyped = next(record for record in map(json.loads, screened.splitlines()) if "retyped" in record["file"])
    if release != FIRST_RELEASE:
        tokens["demoted"] = add_what_the_second_release_brought()
    command("submit", "pages/queued.jpg", "--case", "queued", "--family", "shop")
    with clients(tokens["admin"], tokens["submitter"]) as (admin, submitter):
        for reference in ("erased", "uploaded"):
            files = {"files": ("upload.jpg", Path("pages/honest.jpg").read_bytes())}
            case = submitter.post("/cases", data={"reference": reference}, files=files).raise_for_status().json()
            if reference == "erased":
                admin.delete(f"/cases/{case['id']}").raise_for_status()
        decision = {"decision": "confirmed", "note": "The total was retyped."}
        admin.post(f"/exhibits/{retyped['id']}/reviews", json=decision).raise_for_status()
        paths = ["/models", "/families", *(f"/cases/{case['id']}" for case in admin.get("/cases").json()["cases"])]
        answers = {path: admin.get(path).raise_for_status().json() for path in paths}
    head = command("verify").split()[-1]
    (folder / "answers.json").write_text(json.dumps({"tokens": tokens, "head": head, "answers": answers}, indent=1))


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    release = sys.argv[1]
    os.environ["LOGNAME"] = "operator"
    with tempfile.TemporaryDirectory() as scratch, Postgres() as postgres:
        os.chdir(scratch)
        write_pages()
        fill(Path(scratch, "sqlite"), release)
        os.environ["TAMPERLENS_DATABASE_URL"] = url = postgres.new_database()
        fill(Path(scratch, "postgresql"), release)
        dump = subprocess.check_output([program("pg_dump"), "--no-owner", url], text=True)
        # An older psql does not know these two commands.
        Path("postgresql/dump.sql").write_text(re.sub(r"(?m)^\\(un)?restrict .*", "", dump))
        with tarfile.open(HERE / f"{release}.tar.xz", "w:xz") as archive:
            for name in ("pages", "sqlite", "postgresql"):
                archive.add(name, filter=anonymous)
