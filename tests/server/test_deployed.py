"""`tamperlens serve` as a larger office runs it: with a broker and a worker, and with its files on S3."""

import hashlib
import signal
from contextlib import contextmanager

import botocore.session
import httpx
import pypdfium2
import pytest
from moto.server import ThreadedMotoServer

from harness.pictures import picture, run, running
from harness.servers import until
from harness.serving import serving
from tamperlens.config.plans import DEFAULT_QUEUE
from tamperlens.store.accounts import users, webhooks
from tests.server.receiver import webhook_receiver


@contextmanager
def admin_of(store, *arguments):
    headers = {"Authorization": f"Bearer {users.create_token(store, 'office', 'admin', 'test')[1]}"}
    with serving(*arguments) as (url, server), httpx.Client(base_url=url, headers=headers, timeout=120) as client:
        yield client
        server.send_signal(signal.SIGTERM)
        assert server.wait(120) == 0


def opened(client, *contents):
    files = [("files", (f"{number}.png", content)) for number, content in enumerate(contents)]
    answer = client.post("/api/v1/cases", data={"reference": "claim"}, files=files)
    return answer.raise_for_status().headers["Location"]


def finished(client, case):
    until(lambda: client.get(case).json()["state"] == "done")
    return client.get(case).json()


@pytest.fixture
def bucket(monkeypatch):
    """Gives a function that lists the hashes in it."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
    monkeypatch.setenv("TAMPERLENS_FILES_URL", "s3://served/office")
    s3 = botocore.session.Session().create_client("s3", "us-east-1", endpoint_url=endpoint)
    s3.create_bucket(Bucket="served")
    yield lambda: {
        item["Key"][-64:] for item in s3.list_objects_v2(Bucket="served", Prefix="office/exhibits").get("Contents", [])
    }
    server.stop()


def test_with_a_broker_a_worker_screens_and_an_upload_outlives_the_broker(sqlite_store, redis, tmp_path, monkeypatch):
    monkeypatch.setenv("TAMPERLENS_BROKER_URL", redis.url)
    red = picture(tmp_path / "a.png", red=True).read_bytes()
    with admin_of(sqlite_store) as client, webhook_receiver() as receiver:
        webhooks.add(sqlite_store, receiver.url, None, "test")
        cases = [opened(client, red)]
        until(lambda: redis.client.llen(DEFAULT_QUEUE))
        assert "tamperlens_workers 0.0" in client.get("/metrics").text
        redis.stop()
        cases.append(opened(client, red))
        redis.start()
        cases.append(opened(client, red))
        until(lambda: redis.client.llen(DEFAULT_QUEUE))
        with running("worker", "--concurrency", 1):
            assert [finished(client, case)["verdict"] for case in cases] == ["suspicious"] * 3
            until(lambda: len(receiver.messages) == 3)


def test_files_on_s3_are_shown_reported_verified_and_erased(sqlite_store, bucket, home, tmp_path):
    red, shared, known = (picture(tmp_path / "a.png", n, red=not n).read_bytes() for n in range(3))
    with admin_of(sqlite_store, "--jobs", 1) as client:
        case, other = opened(client, red, shared), opened(client, shared)
        exhibit = f"/api/v1/exhibits/{finished(client, case)['exhibits'][0]['id']}"
        assert client.get(f"{exhibit}/original").content == red
        assert client.get(f"{exhibit}/pages/1/picture").content.startswith(b"\xff\xd8")
        assert client.get(f"{exhibit}/metadata").json() == {"Format": "PNG"}
        with pypdfium2.PdfDocument(client.get(f"{case}/report.pdf").content) as report:
            assert sum(isinstance(item, pypdfium2.PdfImage) for page in report for item in page.get_objects()) == 4
        assert client.delete(case).status_code == 204
        assert bucket() == {hashlib.sha256(shared).hexdigest()}
        assert finished(client, other)["verdict"] == "no_traces"

        pages = [("files", (f"{n}.png", content)) for n, content in enumerate((red, shared, known))]
        client.post("/api/v1/families", data={"family": "shop"}, files=pages).raise_for_status()
        assert client.get("/api/v1/families/shop/pages/0").status_code == 200
        assert client.delete("/api/v1/families/shop/pages").json() == {"count": 3}
        assert [hashlib.sha256(content).hexdigest() in bucket() for content in (red, shared, known)] == [0, 1, 0]
    assert run("verify", timeout=120).stdout.startswith("Intact.")
    assert not (home / "files").exists()
