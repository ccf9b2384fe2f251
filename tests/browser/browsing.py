"""Chromium's windows on a server."""

import socket
import threading
from contextlib import contextmanager

import uvicorn

from harness.servers import until

PATIENCE_MS = 90_000
DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    document.querySelector("main").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


class ThreadedServer:
    """Serves an application from a thread of the test's process, and can be stopped and started again."""

    def __init__(self, app):
        self.app, self.port = app, 0
        self.start()
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        listening = socket.create_server(("127.0.0.1", self.port))
        self.port = listening.getsockname()[1]
        self.server = uvicorn.Server(uvicorn.Config(self.app, lifespan="off", log_config=None, ws="none"))
        self.thread = threading.Thread(target=self.server.run, args=[[listening]], daemon=True)
        self.thread.start()
        until(lambda: self.server.started)

    def stop(self):
        self.server.should_exit = True
        self.thread.join()


@contextmanager
def window(chromium, url, **options):
    """A page that must end with no script error, no breach of the content policy and no outside request.

    It accepts every question, and keeps their words in `page.questions`.
    """

    def answer(dialog):
        (page.questions if dialog.type == "confirm" else troubles).append(dialog.message)
        dialog.accept()

    def log(message):
        # Tests provoke refusals on purpose, and Chromium logs each.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            troubles.append(message.text)

    with chromium.new_context(base_url=url, **options) as context:
        page, troubles = context.new_page(), []
        page.questions = []
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", troubles.append)
        page.on("console", log)
        page.on("request", lambda sent: sent.url.startswith((url, "data:", "blob:")) or troubles.append(sent.url))
        page.on("dialog", answer)
        yield page
        assert troubles == []


def press(page, keys):
    """Types keys of which the last leads to another page, and waits for that page."""
    with page.expect_navigation():
        page.keyboard.type(keys)


def write(page, digits, note):
    """Chooses a decision, and types a note."""
    page.keyboard.type(digits)
    page.keyboard.press("Tab")
    page.keyboard.type(note)


def decide(page, digits, note):
    write(page, digits, note)
    press(page, "\n")


def click(page, name, within="body", role="button"):
    """Clicks a control that loads a page, and waits for that page."""
    with page.expect_navigation():
        page.locator(within).get_by_role(role, name=name, exact=True).click()


def check_now(page):
    """Has the page ask the server at once, as it does when it comes into view."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
