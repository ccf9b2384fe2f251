from concurrent.futures import ThreadPoolExecutor

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from tamperlens import hookimpl
from tamperlens.config.registry import installed
from tamperlens.queue import outbox
from tamperlens.store import review_schema, webhooks
from tests.server.receiver import receiving


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setattr(outbox, "RETRY_SECONDS", (3600, 3600))
    with receiving() as server:
        yield server


def hook(desk, receiver, **fields):
    return desk.admin.post("/api/v1/webhooks", json={"url": receiver.url, **fields}).json()


def finish(desk, client=None, **fields):
    id = desk.opened({"a": b"a"}, client, **fields)
    desk.admin.post(f"/api/v1/cases/{id}/cancel")
    return id


def later(desk):
    with desk.store.write() as connection:
        connection.execute(review_schema.outbox.update().values(due_at=review_schema.outbox.c.due_at - 3601))
    outbox.deliver_due(desk.store)


def backlogs(desk):
    with desk.store.read() as connection:
        return [(backlog.waiting, backlog.given_up, backlog.error) for backlog in webhooks.backlogs(connection)]


def test_a_finished_case_is_announced_once_and_signed(desk, receiver):
    secret = hook(desk, receiver)["secret"]
    case = desk.screened({"a.png": desk.png(red=True)}, reference="Straße", metadata='{"a": 1}')
    later(desk)
    later(desk)
    [(body, headers)] = receiver.messages
    said = Webhook(secret).verify(body, headers)
    assert said["type"] == "case.finished"
    assert said["data"] == {name: case[name] for name in ("id", "reference", "state", "verdict", "metadata")}
    with pytest.raises(WebhookVerificationError):
        Webhook(secret).verify(body.replace(b"suspicious", b"no_traces"), headers)
    assert secret not in desk.admin.get("/api/v1/webhooks").text + desk.admin.get("/api/v1/audit").text


def test_nothing_is_written_with_nobody_to_tell(desk, receiver):
    finish(desk)
    hook(desk, receiver, submitter="rival")
    finish(desk)
    assert desk.rows(review_schema.outbox) == 0
    finish(desk, desk.rival)
    assert desk.rows(review_schema.outbox) == 1


@pytest.mark.parametrize("status", [500, 307])
def test_a_message_is_tried_again_given_up_and_can_be_revived(desk, receiver, status):
    hook(desk, receiver)
    receiver.status = status
    finish(desk)
    for _ in range(2):
        outbox.deliver_due(desk.store)
    assert len(receiver.messages) == 1
    for _ in range(4):
        later(desk)
    assert (len(receiver.messages), backlogs(desk)) == (3, [(0, 1, f"The receiver answered {status}.")])
    assert f"The receiver answered {status}." in desk.reviewer.get("/queue").text
    receiver.status = 200
    assert desk.admin.post("/api/v1/webhooks/retry").json() == {"count": 1}
    outbox.deliver_due(desk.store)
    assert (len(receiver.messages), backlogs(desk)) == (4, [])
    assert len({headers["webhook-id"] for _, headers in receiver.messages}) == 1


def test_a_receiver_that_does_not_answer_holds_up_no_other(desk, receiver):
    with receiving() as silent:
        silent.status = None
        hook(desk, silent), hook(desk, receiver)
        for _ in range(5):
            finish(desk)
        outbox.deliver_due(desk.store)
        assert (len(silent.messages), len(receiver.messages), desk.rows(review_schema.outbox)) == (1, 5, 5)


def test_workers_that_deliver_at_once_send_each_message_once(desk, receiver):
    hook(desk, receiver)
    for _ in range(12):
        finish(desk)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(outbox.deliver_due, [desk.store] * 4))
    assert len(receiver.messages) == len({body for body, _ in receiver.messages}) == 12


def test_a_message_outlives_the_worker_that_claimed_it(desk, receiver, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    hook(desk, receiver)
    finish(desk)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(outbox, "_post", die)
        outbox.deliver_due(desk.store)
    later(desk)
    assert len(receiver.messages) == 1


def test_erased_and_reopened_cases_and_removed_webhooks_send_nothing(desk, receiver):
    id = hook(desk, receiver)["id"]
    desk.admin.delete(f"/api/v1/cases/{finish(desk)}")
    desk.reviewer.post(f"/api/v1/cases/{finish(desk)}/screen-again")
    later(desk)
    finish(desk)
    desk.admin.delete(f"/api/v1/webhooks/{id}")
    later(desk)
    assert (receiver.messages, desk.rows(review_schema.outbox)) == ([], 0)


@pytest.mark.parametrize("url", ["file:///hook", "hook", "http://", "http://a:b", "http://127.0.0.1:99999"])
def test_a_webhook_needs_an_http_address(sqlite_desk, url):
    assert sqlite_desk.admin.post("/api/v1/webhooks", json={"url": url}).status_code == 422


class Listener:
    def __init__(self, failures=0):
        self.failures, self.heard = failures, []

    @hookimpl
    def tamperlens_case_finished(self, case):
        self.heard.append((case.id, len(case.exhibits)))
        if len(self.heard) <= self.failures:
            raise ValueError("not now")


def test_only_the_plugin_that_raised_is_called_again_by_a_worker_that_has_it(desk):
    steady, flaky, manager = Listener(), Listener(failures=1), installed().manager
    manager.register(steady, "steady"), manager.register(flaky, "flaky")
    id = finish(desk)
    outbox.deliver_due(desk.store)
    manager.unregister(flaky)
    later(desk)
    assert backlogs(desk) == [(1, 0, "ValueError: not now")]
    manager.register(flaky, "flaky")
    later(desk)
    assert (steady.heard, flaky.heard, backlogs(desk)) == ([(id, 1)], [(id, 1)] * 2, [])
