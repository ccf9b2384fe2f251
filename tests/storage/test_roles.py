"""A user who is demoted or removed keeps nothing that the old role gave."""

import pytest

from tamperlens.store.accounts import audit_log, users, webhooks
from tests.server.site import PASSWORD, sign_in


def test_a_demoted_admins_tokens_and_sessions_have_the_new_role_and_a_promotion_raises_no_token(site):
    users.add_user(site.store, "rita", "admin", PASSWORD, "test")
    token, by_password, by_token = site.client("rita", "admin"), site.browser(), site.browser()
    sign_in(by_password, "rita")
    sign_in(by_token, "", token.headers["Authorization"].split()[1])

    def answers(path):
        return [client.get(f"/api/v1/{path}").status_code for client in (token, by_token, by_password, site.admin)]

    assert answers("users") == [200] * 4
    site.admin.patch("/api/v1/users/rita", json={"role": "reviewer"}).raise_for_status()
    assert (answers("users"), answers("models")) == ([403, 403, 403, 200], [200] * 4)
    users.change_user(site.store, "rita", "test", role="admin")
    assert answers("users") == [403, 403, 200, 200]


@pytest.mark.parametrize(
    ("role", "left"),
    [("reviewer", ["all", "clerk", "others", "own"]), ("submitter", ["others", "own"]), (None, ["others"])],
)
def test_the_webhooks_that_a_user_added_tell_only_what_the_user_may_still_read(store, role, left):
    for name in ("rita", "omar"):
        users.add_user(store, name, "admin", PASSWORD, "test")
    for path, submitter, actor in [
        ("all", None, "rita"),
        ("clerk", "clerk", "rita"),
        ("own", "rita", "rita"),
        ("others", None, "omar"),
    ]:
        webhooks.add(store, f"http://127.0.0.1/{path}", submitter, actor)

    _, removed = (
        users.change_user(store, "rita", "omar", role=role) if role else users.remove_user(store, "rita", "omar")
    )

    with store.read() as connection:
        assert sorted(hook.url.rpartition("/")[2] for hook in webhooks.listing(connection)) == left
    assert removed == 4 - len(left)


@pytest.mark.parametrize("words", ["Zoë", "zoë", "ZOË", "Zoe\u0308", "élise", "李"])
def test_the_trails_search_finds_an_accented_name_wherever_it_stands(store, words):
    name = "Zoë Élise 李"
    users.create_token(store, name, "admin", "test")
    users.add_user(store, name, "admin", PASSWORD, "test")
    users.create_token(store, "clerk", "submitter", name)
    users.create_token(store, "Zola", "submitter", "test")
    with store.read() as connection:
        assert [entry.id for entry in audit_log.entries(connection, None, None, 10, words)] == [3, 2, 1]
