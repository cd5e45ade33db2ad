"""Remakes the README's two pictures from the demo: `python docs/pictures.py`. It needs Chromium on PATH."""

import json
import shutil
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

HERE = Path(__file__).parent
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def take(page: Page, password: str) -> None:
    page.goto("/login?next=/d/club/reflection/dune.md")
    page.fill("[name=username]", "chair")
    page.fill("[name=password]", password)
    page.keyboard.press("Enter")
    page.get_by_text("Shared on purpose by").click()
    page.wait_for_load_state("networkidle")
    page.screenshot(path=HERE / "reader.png")

    page.goto("/review")
    page.get_by_role("link", name="Share on purpose").click()
    page.get_by_role("dialog").wait_for()
    page.screenshot(path=HERE / "share-question.png")


def main() -> None:
    command = [sys.executable, "-m", "crystalline_web", "demo", "--json", "--http", "127.0.0.1:0"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo,
        sync_playwright() as playwright,
    ):
        try:
            assert demo.stdout
            facts = json.loads("".join(takewhile(lambda line: line != "}\n", demo.stdout)) + "}")
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
            options = {"viewport": {"width": 1360, "height": 820}, "device_scale_factor": 1.5}
            take(
                browser.new_page(base_url=facts["url"], reduced_motion="reduce", **options), facts["password"]
            )
        finally:
            demo.terminate()


if __name__ == "__main__":
    main()
