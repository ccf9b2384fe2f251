"""A server in this process, and clients of it. The queue is worked only when a test says so."""

import io
import re
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import func, select

from harness.pictures import drain, picture, tune
from tamperlens.sandbox import Sandbox
from tamperlens.server.app import create_app
from tamperlens.store.accounts import users

PASSWORD = "correct horse battery"


class Site:
    def __init__(self, store, folder):
        self.store, self.folder, self.app = store, folder, create_app(store)
        self.clerk, self.rival = self.client("clerk", "submitter"), self.client("rival", "submitter")
        self.reviewer, self.admin = self.client("reviewer", "reviewer"), self.client("admin", "admin")

    def client(self, name, role):
        token = users.create_token(self.store, name, role, "test")[1]
        return TestClient(self.app, headers={"Authorization": f"Bearer {token}"})

    def browser(self, **how):
        return TestClient(self.app, headers={"Accept": "text/html"}, follow_redirects=False, **how)

    def png(self, seed=0, **how):
        return picture(self.folder / "made.png", seed, **how).read_bytes()

    def post(self, files, client=None, path="/api/v1/cases", headers=None, **fields):
        parts = [("files", (name, io.BytesIO(data))) for name, data in files.items()]
        fields = {"reference": "claim"} | fields if path == "/api/v1/cases" else fields
        return (client or self.clerk).post(path, files=parts, data=fields, headers=headers)

    def opened(self, files, client=None, **fields):
        answer = self.post(files, client, **fields)
        assert answer.status_code == 202, answer.text
        return answer.json()["id"]

    def screened(self, files, client=None, **fields):
        id = self.opened(files, client, **fields)
        drain(self.store)
        return self.case(id, client)

    def case(self, id, client=None):
        return (client or self.clerk).get(f"/api/v1/cases/{id}").json()

    def exhibit(self, exhibit):
        return self.reviewer.get(f"/api/v1/exhibits/{exhibit['id']}").json()

    def decide(self, exhibit, decision="confirmed", note="", client=None, **seen):
        path = f"/api/v1/exhibits/{exhibit['id']}/reviews"
        return (client or self.reviewer).post(path, json={"decision": decision, "note": note, **seen})

    def screen_again_blind_to_red(self, exhibit):
        """Gives a red picture a new screening with another outcome."""
        tune(self.store, analyzers=self.store.settings.model_dump()["analyzers"] | {"red": {"level": 255}})
        self.reviewer.post(f"/api/v1/exhibits/{exhibit['id']}/screen-again")
        drain(self.store)

    def rows(self, table):
        with self.store.read() as connection:
            return connection.scalar(select(func.count()).select_from(table))

    def stored_files(self):
        return {path.name for path in (self.store.settings.home / "files").rglob("*") if path.is_file()}


def sign_in(browser, name, secret=PASSWORD, **fields):
    proof = re.search(r'name="proof" value="(\w+)"', browser.get("/sign-in").text)[1]
    return browser.post("/sign-in", data={"name": name, "secret": secret, "proof": proof, **fields})


def csrf(browser):
    return {"X-CSRF-Token": re.search(r'name="csrf-token" content="(\w+)"', browser.get("/").text)[1]}


@pytest.fixture(scope="session")
def warm_sandbox():
    sandbox = Sandbox(4096)
    yield sandbox
    sandbox.close()


@pytest.fixture
def warm_previews(warm_sandbox, monkeypatch):
    """Every renderer uses one child, which stays warm from test to test."""
    monkeypatch.setattr("tamperlens.services.previews.renderer.Sandbox", lambda *_: warm_sandbox)


@pytest.fixture
def evidence_analyzers(install):
    """Adds analyzers that give values, second boxes and links. Ask for it before the site."""
    install(Path(__file__).parent / "evidence_plugin")


@pytest.fixture
def site(store, tmp_path, warm_previews):
    """On each database."""
    return Site(store, tmp_path)


@pytest.fixture
def sqlite_site(sqlite_store, tmp_path, warm_previews):
    return Site(sqlite_store, tmp_path)
