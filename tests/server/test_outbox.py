import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from harness.pictures import drain
from tamperlens import hookimpl
from tamperlens.config.registry import installed
from tamperlens.queue import outbox
from tamperlens.store.accounts import webhooks
from tamperlens.store.schema.jobs import outbox as outbox_table
from tests.server.receiver import webhook_receiver

RED = {"analyzer": "red", "cue": "colour", "files": 1}


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setattr(outbox, "RETRY_SECONDS", (3600, 3600))
    with webhook_receiver() as server:
        yield server


def hook(site, receiver, **fields):
    return site.admin.post("/api/v1/webhooks", json={"url": receiver.url, **fields}).json()


def finish(site, client=None, **fields):
    id = site.opened({"a": b"a"}, client, **fields)
    site.admin.post(f"/api/v1/cases/{id}/cancel")
    return id


def later(site):
    with site.store.write() as connection:
        connection.execute(outbox_table.update().values(due_at=outbox_table.c.due_at - 3601))
    outbox.deliver_due(site.store)


def backlogs(site):
    with site.store.read() as connection:
        return [(backlog.waiting, backlog.given_up, backlog.error) for backlog in webhooks.backlogs(connection)]


def test_a_finished_case_is_announced_once_and_signed(site, receiver):
    secret = hook(site, receiver)["secret"]
    case = site.screened({"a.png": site.png(red=True)}, reference="Straße", metadata='{"a": 1}')
    later(site)
    later(site)
    [(body, headers)] = receiver.messages
    said = Webhook(secret).verify(body, headers)
    assert said["type"] == "case.finished"
    own = {name: case[name] for name in ("id", "reference", "state", "verdict", "score", "metadata")}
    assert said["data"] == own | {"findings": [], "cues": [RED]}
    with pytest.raises(WebhookVerificationError):
        Webhook(secret).verify(body.replace(b"suspicious", b"no_traces"), headers)
    assert secret not in site.admin.get("/api/v1/webhooks").text + site.admin.get("/api/v1/audit").text


def test_each_decision_is_announced_once_as_it_was_made_and_without_its_note(site, receiver):
    case = site.screened({"secret.png": site.png(red=True)})
    [exhibit], secret = case["exhibits"], hook(site, receiver, submitter="clerk")["secret"]
    hook(site, receiver, submitter="rival"), hook(site, receiver, decisions=False)
    made = [site.decide(exhibit, "confirmed", "secret").json() for _ in range(2)][1:]
    made += [site.reviewer.post(f"/api/v1/cases/{case['id']}/reviews", json={"decision": "referred"}).json()]
    site.post({"b.png": site.png()}, path=f"/api/v1/cases/{case['id']}/files")
    outbox.deliver_due(site.store)

    said = sorted((Webhook(secret).verify(*message) for message in receiver.messages), key=lambda it: it["timestamp"])
    assert [(it["type"], it["data"]["decision"], it["data"]["review"]) for it in said] == [
        ("exhibit.decided", "confirmed", made[0]["id"]),
        ("case.decided", "referred", made[1]["id"]),
    ]
    subject = {"verdict": "suspicious", "score": case["score"], "findings": [], "cues": [RED]}
    assert [it["data"]["subject"] for it in said] == [subject | {"exhibit": id} for id in (exhibit["id"], None)]
    assert {(it["data"]["id"], it["data"]["verdict"]) for it in said} == {(case["id"], None)}
    assert "secret" not in str(said)


def test_every_message_is_as_the_openapi_description_says(sqlite_site, receiver):
    hook(sqlite_site, receiver)
    case = sqlite_site.screened({"a.png": sqlite_site.png(red=True)})
    sqlite_site.decide(*case["exhibits"])
    sqlite_site.reviewer.post(f"/api/v1/cases/{case['id']}/reviews", json={"decision": "referred"})
    outbox.deliver_due(sqlite_site.store)
    described = sqlite_site.clerk.get("/openapi.json").json()
    sent = {said["type"]: said for said in (json.loads(body) for body, _ in receiver.messages)}
    assert sent.keys() == described["webhooks"].keys()

    def properties(schema):
        return described["components"]["schemas"][schema["$ref"].rpartition("/")[2]]["properties"]

    for name, said in sent.items():
        message = properties(
            described["webhooks"][name]["post"]["requestBody"]["content"]["application/json"]["schema"]
        )
        assert (said.keys(), said["data"].keys()) == (message.keys(), properties(message["data"]).keys())


def test_a_cancelled_case_is_announced_as_cancelled_and_once_resumed_as_done(site, receiver):
    hook(site, receiver)
    id = finish(site)
    outbox.deliver_due(site.store)
    assert site.reviewer.get("/api/v1/cases?state=cancelled").json()["cases"][0]["id"] == id
    assert site.clerk.post(f"/api/v1/cases/{id}/resume").json() == {"count": 1}
    drain(site.store)
    outbox.deliver_due(site.store)
    assert [json.loads(body)["data"]["state"] for body, _ in receiver.messages] == ["cancelled", "done"]
    assert site.clerk.post(f"/api/v1/cases/{id}/resume").json() == {"count": 0}  # The file is unreadable.


def test_nothing_is_written_with_nobody_to_tell(site, receiver):
    finish(site)
    hook(site, receiver, submitter="rival")
    finish(site)
    assert site.rows(outbox_table) == 0
    finish(site, site.rival)
    assert site.rows(outbox_table) == 1


@pytest.mark.parametrize("status", [500, 307])
def test_a_message_is_tried_again_given_up_and_can_be_revived(site, receiver, status):
    hook(site, receiver)
    receiver.status = status
    finish(site)
    for _ in range(2):
        outbox.deliver_due(site.store)
    assert len(receiver.messages) == 1
    for _ in range(4):
        later(site)
    assert (len(receiver.messages), backlogs(site)) == (3, [(0, 1, f"The receiver answered {status}.")])
    assert f"The receiver answered {status}." in site.reviewer.get("/queue").text
    receiver.status = 200
    assert site.admin.post("/api/v1/webhooks/retry").json() == {"count": 1}
    outbox.deliver_due(site.store)
    assert (len(receiver.messages), backlogs(site)) == (4, [])
    assert len({headers["webhook-id"] for _, headers in receiver.messages}) == 1


def test_a_receiver_that_does_not_answer_holds_up_no_other(site, receiver):
    with webhook_receiver() as silent:
        silent.status = None
        hook(site, silent), hook(site, receiver)
        for _ in range(5):
            finish(site)
        outbox.deliver_due(site.store)
        assert (len(silent.messages), len(receiver.messages), site.rows(outbox_table)) == (1, 5, 5)


def test_workers_that_deliver_at_once_send_each_message_once(site, receiver):
    hook(site, receiver)
    for _ in range(12):
        finish(site)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(outbox.deliver_due, [site.store] * 4))
    assert len(receiver.messages) == len({body for body, _ in receiver.messages}) == 12


def test_a_message_outlives_the_worker_that_claimed_it(site, receiver, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    hook(site, receiver)
    finish(site)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(outbox, "_post", die)
        outbox.deliver_due(site.store)
    later(site)
    assert len(receiver.messages) == 1


def test_erased_and_reopened_cases_and_removed_webhooks_send_nothing(site, receiver):
    id = hook(site, receiver)["id"]
    site.admin.delete(f"/api/v1/cases/{finish(site)}")
    site.reviewer.post(f"/api/v1/cases/{finish(site)}/screen-again")
    later(site)
    finish(site)
    site.admin.delete(f"/api/v1/webhooks/{id}")
    later(site)
    assert (receiver.messages, site.rows(outbox_table)) == ([], 0)


@pytest.mark.parametrize("url", ["file:///hook", "hook", "http://", "http://a:b", "http://127.0.0.1:99999"])
def test_a_webhook_needs_an_http_address(sqlite_site, url):
    assert sqlite_site.admin.post("/api/v1/webhooks", json={"url": url}).status_code == 422


class Listener:
    def __init__(self, failures=0):
        self.failures, self.heard = failures, []

    @hookimpl
    def tamperlens_case_finished(self, case):
        self.heard.append((case.id, len(case.exhibits)))
        if len(self.heard) <= self.failures:
            raise ValueError("not now")


def test_only_the_plugin_that_raised_is_called_again_by_a_worker_that_has_it(site):
    steady, flaky, manager = Listener(), Listener(failures=1), installed().manager
    manager.register(steady, "steady"), manager.register(flaky, "flaky")
    id = finish(site)
    outbox.deliver_due(site.store)
    manager.unregister(flaky)
    later(site)
    assert backlogs(site) == [(1, 0, "ValueError: not now")]
    manager.register(flaky, "flaky")
    later(site)
    assert (steady.heard, flaky.heard, backlogs(site)) == ([(id, 1)], [(id, 1)] * 2, [])
