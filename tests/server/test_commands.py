import socket

import pytest
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from harness.pictures import run
from tamperlens.api.errors import TamperlensError, WrongCall
from tamperlens.cli import app
from tamperlens.store.schema.cases import cases
from tests.server.site import PASSWORD, sign_in


def call(*arguments, input=None):
    done = CliRunner().invoke(app, list(map(str, arguments)), input=input, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def test_token_create_prints_the_token_and_nothing_else(sqlite_site):
    [token] = run("token", "create", "claims", "--role", "submitter").stdout.splitlines()
    client = TestClient(sqlite_site.app, headers={"Authorization": f"Bearer {token}"})
    assert client.get("/api/v1/cases").status_code == 200
    assert token.split("_")[1] in call("token", "list")
    call("token", "revoke", "claims")
    assert client.get("/api/v1/cases").status_code == 401


def test_users_are_managed_with_passwords_from_standard_input(sqlite_site):
    call("user", "add", "rita", "--role", "submitter", input=f"{PASSWORD}\n")
    assert sign_in(sqlite_site.browser(), "rita").status_code == 303
    call("user", "password", "rita", input=f"{PASSWORD}!\n")
    assert sign_in(sqlite_site.browser(), "rita", f"{PASSWORD}!").status_code == 303
    call("user", "change", "rita", "--role", "admin")
    assert "admin" in call("user", "list")
    call("user", "remove", "rita")
    assert "rita" not in call("user", "list")


def test_webhooks_are_added_listed_and_removed(sqlite_site):
    assert call("webhook", "add", "http://127.0.0.1/hook").startswith("whsec_")
    id, *described = call("webhook", "list").splitlines()[1].split()
    assert described == ["http://127.0.0.1/hook", "all", "yes"]
    call("webhook", "remove", id)
    assert id not in call("webhook", "list")


def test_a_familys_files_are_listed_and_removed_and_the_family_deleted(sqlite_site):
    files = {"good.png": sqlite_site.png(), "bad.png": sqlite_site.png(level=200)}
    sqlite_site.post(files, sqlite_site.admin, "/api/v1/families", family="shop")
    assert call("families").split()[-3:] == ["shop", "2", "active"]
    call("families", "remove-file", "shop", "bad.png")
    assert call("families", "files", "shop").split()[3:] == ["good.png"]
    for arguments, cause in ((["remove-file", "shop", "good.png"], "only file"), (["delete", "shop"], "--yes")):
        with pytest.raises(WrongCall, match=cause):
            call("families", *arguments)
    call("families", "delete", "shop", "--yes")
    assert (sqlite_site.stored_files(), call("verify")[:7]) == (set(), "Intact.")


def test_a_report_is_written_for_one_case_only(sqlite_site, tmp_path):
    id = sqlite_site.screened({"a.png": sqlite_site.png()})["id"]
    call("report", "claim", "--output", tmp_path)
    assert (tmp_path / "claim screening report.pdf").read_bytes().startswith(b"%PDF")
    sqlite_site.opened({"a": b"a"}, sqlite_site.rival)
    for reference, output, cause in (("claim", "b.pdf", id), ("other", "b.pdf", "No case"), (id, "b.txt", ".pdf")):
        with pytest.raises(WrongCall, match=cause):
            call("report", reference, "--output", tmp_path / output)
    call("report", id, "--output", tmp_path / "a.html")
    assert "a.png" in (tmp_path / "a.html").read_text()


def test_erase_asks_first_and_verify_tells_a_loss_from_an_erasure(sqlite_site):
    sqlite_site.opened({"a": b"a"})
    head = call("verify").split()[-1]
    sqlite_site.store.exhibits.remove(*sqlite_site.stored_files())
    with pytest.raises(TamperlensError, match="1 fault"):
        call("verify")
    for arguments, cause in ((["--case", "claim"], "erase 1 case for good"), (["--yes"], "Give one of")):
        with pytest.raises(WrongCall, match=cause):
            call("erase", *arguments)
    call("erase", "--older-than", 1, "--yes")
    assert sqlite_site.rows(cases) == 1
    call("erase", "--case", "claim", "--yes")
    assert call("verify", "--anchor", head).startswith("Intact.")


def test_a_port_in_use_is_named(sqlite_store):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen on 127.0.0.1" in run("serve", "--port", taken.getsockname()[1], expect=1).stderr
