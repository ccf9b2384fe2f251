"""Writes `released.tar.xz`: what the first release (commit ac9ad2d) stores, on SQLite and on PostgreSQL.

Run it from a checkout of that commit, with its packages on the path:

    PYTHONPATH=.:framework:plugins:workers:migrations python THIS_FILE

The archive holds `pages/`, and for each database `home/` and `answers.json`, which is what the release's API said.
"""

import json
import os
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path

from fastapi.testclient import TestClient
from PIL import Image
from tamperlens_document.synthetic import Family

from harness.servers import Postgres, program
from tamperlens import scan, settings
from tamperlens.server.app import create_app
from tamperlens.store.db.database import Store

ARCHIVE = Path(__file__).resolve().with_name("released.tar.xz")
ENROLLED_PAGES = 10


def write_pages():
    shop = Family("receipt")
    pages = {f"good/{number}.jpg": shop.page(number) for number in range(ENROLLED_PAGES)}
    pages |= {"honest.jpg": shop.page(20), "retyped.jpg": shop.edited(21, "retype")[0], "queued.jpg": shop.page(22)}
    Path("pages/good").mkdir(parents=True)
    for name, rgb in pages.items():
        Image.fromarray(rgb).save(f"pages/{name}", quality=50)


def command(*arguments):
    call = ["python", "-c", "from tamperlens.cli import main; main()", *arguments]
    return subprocess.run(call, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def fill(folder):
    os.environ["TAMPERLENS_HOME"] = str(folder / "home")
    tokens = {role: command("token", "create", role, "--role", role) for role in ("submitter", "admin")}
    command("enrol", "shop", "pages/good")
    screened = list(scan(["pages/honest.jpg", "pages/retyped.jpg", "pages/missing.jpg"], case="screened", jobs=1))
    command("submit", "pages/queued.jpg", "--case", "queued", "--family", "shop")
    with Store(settings.load()) as store:
        admin, submitter = (
            TestClient(
                create_app(store), "http://localhost/api/v1", headers={"Authorization": f"Bearer {tokens[role]}"}
            )
            for role in ("admin", "submitter")
        )
        for reference in ("erased", "uploaded"):
            files = {"files": ("upload.jpg", Path("pages/honest.jpg").read_bytes())}
            case = submitter.post("/cases", data={"reference": reference}, files=files).raise_for_status().json()
            if reference == "erased":
                admin.delete(f"/cases/{case['id']}").raise_for_status()
        decision = {"decision": "confirmed", "note": "The total was retyped."}
        admin.post(f"/exhibits/{screened[1].id}/reviews", json=decision).raise_for_status()
        paths = ["/models", "/families", *(f"/cases/{case['id']}" for case in admin.get("/cases").json()["cases"])]
        answers = {path: admin.get(path).raise_for_status().json() for path in paths}
    head = command("verify").split()[-1]
    (folder / "answers.json").write_text(json.dumps({"tokens": tokens, "head": head, "answers": answers}, indent=1))


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    os.environ["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, os.environ["PYTHONPATH"].split(os.pathsep)))
    os.environ["LOGNAME"] = "operator"
    with tempfile.TemporaryDirectory() as scratch, Postgres() as postgres:
        os.chdir(scratch)
        write_pages()
        fill(Path(scratch, "sqlite"))
        os.environ["TAMPERLENS_DATABASE_URL"] = url = postgres.new_database()
        fill(Path(scratch, "postgresql"))
        dump = subprocess.check_output([program("pg_dump"), "--no-owner", url], text=True)
        # An older psql does not know these two commands.
        Path("postgresql/dump.sql").write_text(re.sub(r"(?m)^\\(un)?restrict .*", "", dump))
        with tarfile.open(ARCHIVE, "w:xz") as archive:
            for name in ("pages", "sqlite", "postgresql"):
                archive.add(name, filter=anonymous)
