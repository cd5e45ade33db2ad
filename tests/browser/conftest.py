import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.tab import Tab

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="package")
def chromium():
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def browse(chromium, live_server, transactional_db, club):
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
