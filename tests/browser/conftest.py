import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tamperlens.server.rendering import SESSION_COOKIE
from tamperlens.store.accounts import sessions, users
from tests.browser.browsing import PATIENCE_MS, ThreadedServer, window
from tests.server.site import PASSWORD, evidence_analyzers, sqlite_site, warm_previews, warm_sandbox

__all__ = ["evidence_analyzers", "sqlite_site", "warm_previews", "warm_sandbox"]


# Playwright keeps an event loop running in this thread, which other tests' `asyncio.run` would meet.
@pytest.fixture(scope="module")
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=shutil.which("chromium")) as it:
        yield it


@pytest.fixture
def site(sqlite_site):
    """Its queue is worked only when a test says so."""
    sqlite_site.server = ThreadedServer(sqlite_site.app)
    yield sqlite_site
    sqlite_site.server.stop()


@pytest.fixture
def signed_in(site, chromium):
    """Gives a function that adds a user, and opens a window in which they are signed in."""

    def open_window(name, role, **options):
        users.add_user(site.store, name, role, PASSWORD, "test")
        key = sessions.sign_in(site.store, name, PASSWORD, "test")
        page = windows.enter_context(window(chromium, site.server.url, **options))
        page.context.add_cookies([{"name": SESSION_COOKIE, "value": key, "url": site.server.url}])
        return page

    with ExitStack() as windows:
        yield open_window


@pytest.fixture
def page(signed_in):
    """The window of rita, who is an admin."""
    return signed_in("rita", "admin")
