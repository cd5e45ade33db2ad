import os
import shutil
import threading

import pytest
from django.core.signals import request_finished, request_started
from playwright.sync_api import expect, sync_playwright

from tests.browser.tab import Tab
from tests.processes import eventually

# The first is the same engine without windows, and much quicker.
BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# Nothing leaves the machine. Playwright's routing would do too, but it switches the cache off.
QUIET += ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"]


@pytest.fixture(scope="package")
def chromium():
    found = next(filter(None, map(shutil.which, BROWSERS)), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def settled():
    """Lets the server finish what a page fetched by itself before the database is emptied."""
    serving = set()

    def started(**_):
        serving.add(threading.current_thread())

    def finished(**_):
        serving.discard(threading.current_thread())

    request_started.connect(started)
    request_finished.connect(finished)
    yield
    eventually(lambda: not any(one.is_alive() for one in serving - {threading.main_thread()}))


@pytest.fixture
def browse(chromium, live_server, transactional_db, club, settled):
    """`browse("member", "/d/club")` opens a tab. A console error or a request to another host fails."""
    tabs = []

    def open_tab(name, path="/", **options):
        session = club.client(name).cookies.get("fluid_session")
        tabs.append(Tab(chromium, live_server.url, session and session.value, **options))
        tabs[-1].page.goto(path)
        return tabs[-1]

    yield open_tab
    faults = [fault for tab in tabs for fault in tab.close()]
    assert not faults
