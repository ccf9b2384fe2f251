"""Behind a proxy, as deploy/compose.yaml sets the server up."""

import re
from pathlib import Path

import pytest
import yaml
from fastapi.testclient import TestClient
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from harness.pictures import tune
from tamperlens.store.accounts import users
from tests.server.site import PASSWORD, sign_in

COMPOSE = (Path(__file__).parents[2] / "deploy" / "compose.yaml").read_text()


@pytest.fixture
def visitor(sqlite_site):
    """Gives a browser at some address. The host's proxy reaches a container from the network's gateway."""
    compose = yaml.safe_load(re.sub(r"\$\{\w+:-([^}]*)\}", r"\1", COMPOSE))
    [network] = compose["networks"]["default"]["ipam"]["config"]
    app = ProxyHeadersMiddleware(sqlite_site.app, compose["services"]["api"]["environment"]["FORWARDED_ALLOW_IPS"])

    def browser(forwarded_for, peer=network["gateway"]):
        headers = {"Accept": "text/html", "X-Forwarded-For": forwarded_for, "X-Forwarded-Proto": "https"}
        return TestClient(app, headers=headers, client=(peer, 50000), follow_redirects=False)

    return browser


def test_cookies_are_secure_only_on_the_proxys_word(visitor):
    assert "Secure" in visitor("192.0.2.1").get("/sign-in").headers["set-cookie"]
    assert "Secure" not in visitor("192.0.2.1", peer="192.168.1.5").get("/sign-in").headers["set-cookie"]


def test_one_visitors_failures_lock_out_nobody_else(sqlite_site, visitor):
    def status(address, name):
        browser = visitor(address)
        browser.headers["Cookie"] = browser.get("/sign-in").headers["set-cookie"].partition(";")[0]
        return sign_in(browser, name).status_code

    tune(sqlite_site.store, server={"sign_in_attempts": 1})
    users.add_user(sqlite_site.store, "rita", "admin", PASSWORD, "test")
    # Whatever a visitor puts in the header comes before the address that the proxy adds.
    assert [status(f"192.0.2.{n}, 192.168.1.5", f"nobody{n}") for n in range(6)] == [401] * 5 + [429]
    assert status("192.168.1.6", "rita") == 303
