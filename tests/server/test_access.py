import re

import pytest
from fastapi.testclient import TestClient

from harness.pictures import tune
from tamperlens.api.errors import WrongCall
from tamperlens.server.app import create_app
from tamperlens.store.accounts import users
from tamperlens.store.schema.accounts import sign_ins, tokens
from tests.server.site import PASSWORD, csrf, sign_in

ADMIN_ONLY = r"/(users|tokens|webhooks|audit|erasures|rules)|activate$|^POST .*/families|^DELETE"
REVIEWER_ONLY = r"/(models|metrics|insights)|/families/|/reviews$|/screen-again$"
PAGES = ("/", "/families", "/queue", "/admin", "/account", "/docs", "/openapi.json", "/static/forms.js")


def requests(site, case="0" * 32, exhibit="0" * 32):
    """Every described route, so that a new one is tested without being listed here."""
    for path, methods in site.app.openapi()["paths"].items():
        filled = path.replace("{id}", exhibit if "exhibits" in path else case).replace("{format}", "pdf")
        yield from ((method.upper(), re.sub(r"\{\w+\}", "1", filled)) for method in methods)


def test_nothing_but_liveness_and_signing_in_is_open(sqlite_site):
    for headers in ({}, {"Authorization": "Bearer tl_wrong"}, {"Cookie": "tamperlens_session=wrong"}):
        stranger = TestClient(sqlite_site.app, headers=headers)
        for method, path in [*requests(sqlite_site), *(("GET", page) for page in PAGES)]:
            assert stranger.request(method, path).status_code == (200 if path == "/healthz" else 401), path
    assert sqlite_site.browser().get("/queue?a=b").headers["location"] == "/sign-in?next=%2Fqueue%3Fa%3Db"


def test_metrics_can_be_opened(sqlite_store):
    tune(sqlite_store, server={"open_metrics": True})
    assert TestClient(create_app(sqlite_store)).get("/metrics").status_code == 200


def test_a_role_too_low_is_refused(sqlite_site):
    for method, path in requests(sqlite_site):
        admins, reviewers = (bool(re.search(rule, f"{method} {path}")) for rule in (ADMIN_ONLY, REVIEWER_ONLY))
        assert (sqlite_site.clerk.request(method, path).status_code == 403) == (admins or reviewers), path
        assert (sqlite_site.reviewer.request(method, path).status_code == 403) == admins, path
    assert [sqlite_site.clerk.get(page).status_code for page in PAGES[:4]] == [200, 403, 403, 403]
    assert [sqlite_site.reviewer.get(page).status_code for page in PAGES[:4]] == [200, 200, 200, 403]


def test_anothers_case_is_answered_as_one_that_never_was(site):
    case = site.screened({"private.png": site.png()})
    id, exhibit = case["id"], case["exhibits"][0]["id"]
    upload = {"files": [("files", ("a.png", b"a"))]}
    for (method, real), (_, unknown) in zip(requests(site, id, exhibit), requests(site), strict=True):
        if real != unknown:
            how = upload if real.endswith("/files") else {}
            theirs, nobodys = site.rival.request(method, real, **how), site.rival.request(method, unknown, **how)
            assert theirs.status_code in (403, 404), real
            assert (theirs.status_code, theirs.text) == (nobodys.status_code, nobodys.text)
    for path in (f"/cases/{id}", f"/exhibits/{exhibit}", f"/exhibits/{exhibit}/next", f"/api/v1/exhibits?case={id}"):
        assert site.rival.get(path).status_code == 404
    for path in ("/", "/?q=png", "/api/v1/exhibits", f"/api/v1/exhibits?q={id}", "/api/v1/cases?submitter=clerk"):
        assert id not in site.rival.get(path).text


def test_a_reviewer_reads_anothers_case_and_cannot_change_it(sqlite_site):
    id = sqlite_site.opened({"a.png": b"a"})
    assert sqlite_site.case(id, sqlite_site.reviewer)["submitter"] == "clerk"
    assert sqlite_site.reviewer.post(f"/api/v1/cases/{id}/cancel").status_code == 403
    assert sqlite_site.post({"b": b"b"}, sqlite_site.reviewer, f"/api/v1/cases/{id}/files").status_code == 403
    assert sqlite_site.admin.post(f"/api/v1/cases/{id}/cancel").status_code == 200


def test_a_response_does_not_show_that_somebody_else_sent_the_file(site):
    files = {"a.png": site.png(red=True)}

    def anonymous(case):
        return re.sub(r"\b[0-9a-f]{32}\b|\d{4}-[\d:.T+-]+|clerk|rival", "", str(case))

    first = site.opened(files)
    queued = site.case(first)
    done = site.screened(files)
    site.decide(done["exhibits"][0], note="seen before")
    assert anonymous(site.case(site.opened(files, site.rival), site.rival)) == anonymous(queued)
    assert anonymous(site.screened(files, site.rival)) == anonymous(done)


def test_tokens_are_stored_hashed_and_can_be_replaced_and_revoked(site):
    id = site.opened({"a.png": b"a"})
    issued = site.admin.post("/api/v1/tokens", json={"name": "clerk", "role": "submitter"}).json()
    with site.store.read() as connection:
        assert issued["secret"][12:] not in str(connection.execute(tokens.select()).all())
    renewed, browser = TestClient(site.app, headers={"Authorization": f"Bearer {issued['secret']}"}), site.browser()
    assert sign_in(browser, "", issued["secret"]).status_code == 303
    assert site.case(id, renewed)["id"] == site.case(id, browser)["id"] == id
    assert site.admin.delete(f"/api/v1/tokens/{issued['id']}").status_code == 204
    assert [client.get("/api/v1/cases").status_code for client in (renewed, browser, site.clerk)] == [401, 401, 200]


@pytest.mark.parametrize("name", ["local", "LOCAL", "cli:root", "", " a", "a/b", "a\n", "x" * 65])
def test_some_names_cannot_be_taken(sqlite_store, name):
    with pytest.raises(WrongCall, match="name"):
        users.create_token(sqlite_store, name, "admin", "test")


def test_a_session_follows_its_user(site):
    user, browser = {"name": "user", "role": "reviewer", "password": PASSWORD}, site.browser()
    assert site.admin.post("/api/v1/users", json=user | {"password": "short"}).status_code == 422
    assert [site.admin.post("/api/v1/users", json=user).status_code for _ in range(2)] == [201, 422]
    assert sign_in(browser, "user", next="/queue").headers["location"] == "/queue"
    assert browser.get("/queue").status_code == 200
    site.admin.patch("/api/v1/users/user", json={"role": "submitter"})
    assert browser.get("/queue").status_code == 403
    assert (
        browser.post("/password", json={"old": "wrong", "new": PASSWORD * 2}, headers=csrf(browser)).status_code == 403
    )
    browser.post("/password", json={"old": PASSWORD, "new": PASSWORD * 2}, headers=csrf(browser))
    assert (browser.get("/").status_code, sign_in(browser, "user").status_code) == (303, 401)
    sign_in(browser, "user", PASSWORD * 2)
    token = site.client("user", "submitter")
    assert browser.get("/").status_code == 200
    site.admin.delete("/api/v1/users/user")
    assert (browser.get("/").status_code, token.get("/").status_code) == (303, 401)


def test_a_session_ends_at_sign_out_and_in_time(sqlite_site):
    token, browser = users.create_token(sqlite_site.store, "a", "admin", "test")[1], sqlite_site.browser()
    sign_in(browser, "", token)
    copied = sqlite_site.browser(cookies=dict(browser.cookies))
    assert copied.get("/").status_code == 200
    browser.post("/sign-out", headers=csrf(browser))
    assert copied.get("/").status_code == 303
    tune(sqlite_site.store, server={"session_hours": 1e-12})
    assert (sign_in(browser, "", token).status_code, browser.get("/").status_code) == (303, 303)


def test_sign_in_attempts_are_limited_by_name_and_by_address(site):
    tune(site.store, server={"sign_in_attempts": 1})
    users.add_user(site.store, "user", "admin", PASSWORD, "test")
    browser = site.browser()
    assert [sign_in(browser, "user", secret).status_code for secret in (PASSWORD, "wrong", PASSWORD)] == [303, 401, 429]
    assert [sign_in(browser, f"nobody{n}").status_code for n in range(5)] == [401, 401, 401, 401, 429]
    with site.store.write() as connection:
        connection.execute(sign_ins.update().values(created_at=sign_ins.c.created_at - 15 * 60))
    assert sign_in(browser, "user").status_code == 303


def test_another_site_cannot_act_for_a_browser(sqlite_site):
    token = users.create_token(sqlite_site.store, "a", "admin", "test")[1]
    browser, other = sqlite_site.browser(base_url="https://testserver"), sqlite_site.browser()
    assert browser.post("/sign-in", data={"secret": token}).status_code == 403
    assert browser.post("/sign-in", data={"secret": token, "proof": "guess"}).status_code == 403
    sign_in(other, "", token)
    for elsewhere in ("//example.org", "https://example.org", "/\\example.org", "/\t/example.org"):
        answer = sign_in(browser, "", token, next=elsewhere)
        assert answer.headers["location"] == "/"
    assert {"HttpOnly", "SameSite=lax", "Secure"} <= set(answer.headers["set-cookie"].split("; "))
    for headers, status in (({}, 403), (csrf(other), 403), (csrf(browser), 202)):
        assert sqlite_site.post({"a.png": b"a"}, browser, headers=headers).status_code == status


def test_an_upload_is_never_served_as_active_content(sqlite_site):
    case = sqlite_site.screened({"é;x=<b>.html": b"<script>alert(1)</script>"})
    headers = sqlite_site.clerk.get(f"/api/v1/exhibits/{case['exhibits'][0]['id']}/original").headers
    assert (headers["content-type"], headers["x-content-type-options"]) == ("application/octet-stream", "nosniff")
    assert headers["content-disposition"].split("; ") == [
        "attachment",
        'filename="__x__b_.html"',
        "filename*=UTF-8''%C3%A9%3Bx%3D%3Cb%3E.html",
    ]
    assert headers["content-security-policy"].startswith("sandbox")
    assert headers["cache-control"] == "no-store"
    assert "script-src 'self';" in sqlite_site.browser().get("/sign-in").headers["content-security-policy"]


def test_a_password_that_is_not_text_is_refused(sqlite_site):
    user = '{"name": "a", "role": "admin", "password": "long enough \\ud800"}'
    for path, body in (("/api/v1/users", user), ("/password", '{"old": "\\ud800", "new": ""}')):
        answer = sqlite_site.admin.post(path, content=body, headers={"Content-Type": "application/json"})
        assert (answer.status_code, "unicode" in answer.json()["detail"]) == (422, True)
