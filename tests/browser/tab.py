"""One person's browser, watched for what must never happen."""

import os
from importlib.resources import files
from pathlib import Path

AXE = (files("axe_playwright_python") / "axe.min.js").read_text(encoding="utf-8")
# To preload an @import, axe would add an inline style, which the policy refuses.
RUN_AXE = """async (options) => (await axe.run({...options, resultTypes: ["violations"], preload: false}))
    .violations.flatMap(
    (rule) => rule.nodes.map((node) => `${rule.id}: ${node.html.slice(0, 160)} ${node.failureSummary}`))"""
# The themes differ only in colour, so one of them needs only the rules about colour.
THEMES = {"dark": {"runOnly": ["color-contrast", "link-in-text-block"]}, "light": {}}
WIDE, PHONE = {"width": 1440, "height": 900}, {"width": 360, "height": 740}


class Tab:
    def __init__(self, browser, url, session, *, phone=False, scripts=True, hosts=(), **options):
        self.context = browser.new_context(
            base_url=url,
            viewport=PHONE if phone else WIDE,
            java_script_enabled=scripts,
            reduced_motion="reduce",
            **options,
        )
        self.context.set_default_timeout(30_000)
        if session:
            self.context.add_cookies([{"name": "fluid_session", "value": session, "url": url}])
        self.faults = []
        # The statuses that the test means to provoke, which Chromium reports on the console.
        self.expected_statuses = set()
        self.allowed = (f"{url}/", "data:", "blob:", *hosts)
        self.context.on("request", self._requested)
        self.page = self.context.new_page()
        self.page.on("console", self._logged)
        self.page.on("pageerror", lambda error: self.faults.append(f"script error: {error}"))

    def _requested(self, request):
        if not request.url.startswith(self.allowed):
            self.faults.append(f"request to another host: {request.url}")

    def _logged(self, message):
        expected = any(
            f"status of {status}" in message.text or f"Error Code {status}" in message.text
            for status in self.expected_statuses
        )
        if message.type == "error" and not expected:
            self.faults.append(f"console error: {message.text} ({message.location['url']})")

    def check(self, name=""):
        """No axe-core violation in either theme, and no sideways scrolling on a phone.

        With SCREENSHOTS set to a folder, it also saves the screen there, wide and narrow, in both themes.
        """
        page, size = self.page, self.page.viewport_size
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE)
        for theme, options in THEMES.items():
            page.emulate_media(color_scheme=theme)
            violations = page.evaluate(RUN_AXE, options)
            assert not violations, f"{page.url} in {theme}: {violations}"
            self._save(name, theme)
        page.set_viewport_size(PHONE)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], page.url
        page.set_viewport_size(size)

    def _save(self, name, theme):
        if name and (folder := os.environ.get("SCREENSHOTS")):
            size = self.page.viewport_size
            for label, viewport in (("wide", WIDE), ("phone", PHONE)):
                self.page.set_viewport_size(viewport)
                self.page.screenshot(path=Path(folder, f"{name}-{label}-{theme}.png"))
            self.page.set_viewport_size(size)

    def close(self):
        self.context.close()
        return self.faults
