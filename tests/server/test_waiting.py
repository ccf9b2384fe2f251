"""Nothing that one client does keeps the server from answering the others."""

import asyncio
import threading

import httpx

from tamperlens.server.context import DRAWING_AT_ONCE

SECONDS = 120


def client_of(site):
    return httpx.AsyncClient(
        transport=httpx.ASGITransport(site.app), base_url="http://test", headers=dict(site.clerk.headers)
    )


def test_a_crowd_that_waits_for_reports_holds_up_no_other_request(sqlite_site, monkeypatch):
    case, released, drawing = f"/api/v1/cases/{sqlite_site.opened({'a': b'a'})}", threading.Event(), []

    def render(*_):
        drawing.append(1)
        assert released.wait(SECONDS)
        return b"%PDF"

    async def crowd():
        async with client_of(sqlite_site) as client:
            reports = [asyncio.create_task(client.get(f"{case}/report.pdf")) for _ in range(50)]
            while len(drawing) < DRAWING_AT_ONCE:
                await asyncio.sleep(0.01)
            assert (await client.get(case)).status_code == 200
            assert len(drawing) == DRAWING_AT_ONCE
            released.set()
            return [(await report).status_code for report in reports]

    monkeypatch.setattr("tamperlens.services.reports.render", render)
    assert asyncio.run(asyncio.wait_for(crowd(), SECONDS)) == [200] * 50


def test_an_upload_that_falls_silent_is_given_up(sqlite_site, monkeypatch):
    async def body():
        yield b'--x\r\nContent-Disposition: form-data; name="files"; filename="a"\r\n\r\n'
        await asyncio.sleep(SECONDS)

    async def upload():
        async with client_of(sqlite_site) as client:
            headers = {"Content-Type": "multipart/form-data; boundary=x"}
            return await client.post("/api/v1/cases", content=body(), headers=headers)

    monkeypatch.setattr("tamperlens.server.middleware.SILENCE_SECONDS", 0.01)
    assert asyncio.run(upload()).status_code == 408


def test_a_page_too_large_to_draw_costs_a_report_only_its_picture(sqlite_site, warm_sandbox, monkeypatch):
    def too_large(*_, **__):
        raise MemoryError

    id = sqlite_site.screened({"a.png": sqlite_site.png()})["id"]
    monkeypatch.setattr(warm_sandbox, "run", too_large)
    assert "memory_limit_mb" in sqlite_site.clerk.get(f"/api/v1/cases/{id}/report.html").text
