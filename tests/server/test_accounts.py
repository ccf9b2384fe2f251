import unicodedata

import pytest

from tamperlens.api.errors import WrongCall
from tamperlens.store.accounts import sessions, users, webhooks
from tamperlens.store.schema.accounts import users as users_table
from tamperlens.store.schema.jobs import outbox
from tests.server.site import PASSWORD, sign_in


def test_a_new_account_with_a_removed_users_name_gets_none_of_their_cases(site):
    seen = []
    for _ in range(3):
        users.add_user(site.store, "rita", "submitter", PASSWORD, "test")
        token, browser = site.client("rita", "submitter"), site.browser()
        sign_in(browser, "rita")
        webhooks.add(site.store, "http://127.0.0.1/hook", "rita", "test")
        id = site.opened({"a.png": b"a"}, token, headers={"Idempotency-Key": "k"})
        assert token.post(f"/api/v1/cases/{id}/cancel").json() == {"count": 1}
        assert site.rows(outbox) == 1
        for client in (token, browser):
            assert [case["id"] for case in client.get("/api/v1/cases").json()["cases"]] == [id]
            assert {client.get(f"/api/v1/cases/{old}").status_code for old in seen} <= {404}
        seen.append(id)
        assert users.remove_user(site.store, "rita", "test") == (1, 1)
    assert [site.case(id, site.reviewer)["submitter"] for id in seen] == ["rita", "rita (2)", "rita (3)"]


@pytest.mark.parametrize("name", ["O'Brien", "D’Arcy", "अनिता", "李", "Ng Jr.", "می\u200cنا", "ops_2@example.org"])
def test_names_of_any_script_are_taken(sqlite_store, name):
    users.create_token(sqlite_store, name, "admin", "test")
    with sqlite_store.read() as connection:
        assert [token.name for token in users.list_tokens(connection)] == [name]


@pytest.mark.parametrize("name", ["Zoë", "ZOË", "ｚｏë", "zo\u200dë"])
def test_a_name_that_reads_like_one_in_use_is_refused(sqlite_store, name):
    users.create_token(sqlite_store, unicodedata.normalize("NFD", "zoë"), "admin", "test")
    with pytest.raises(WrongCall, match="too like 'zoë'"):
        users.create_token(sqlite_store, name, "admin", "test")


def test_case_matters_in_signing_in_only_between_users_who_differ_in_nothing_else(sqlite_store):
    def signed_in(name):
        key = sessions.sign_in(sqlite_store, name, PASSWORD, "test")
        with sqlite_store.read() as connection:
            return key and sessions.account(connection, key).name

    users.add_user(sqlite_store, "rita", "admin", PASSWORD, "test")
    assert signed_in("RITA") == "rita"
    with sqlite_store.write() as connection:  # The first release let both be added.
        row = {"name": "Rita", "role": "reviewer", "password_hash": users.PASSWORDS.hash(PASSWORD)}
        connection.execute(users_table.insert(), row)
    assert [signed_in(name) for name in ("rita", "Rita", "RITA")] == ["rita", "Rita", None]
    users.create_token(sqlite_store, "Rita", "reviewer", "test")


def test_somebody_is_always_left_to_administer(store):
    users.add_user(store, "rita", "admin", PASSWORD, "test")
    with pytest.raises(WrongCall, match="last admin"):
        users.remove_user(store, "rita", "cli:root")
    users.add_user(store, "omar", "admin", PASSWORD, "test")
    users.change_user(store, "rita", "rita", role="reviewer")
    with pytest.raises(WrongCall, match="last admin"):
        users.change_user(store, "omar", "omar", role="reviewer")
