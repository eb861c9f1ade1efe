"""Headless browsers, and the checks that every page must pass. `make test` installs what they need."""

import os
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from support.firefox import launched

AXE = Path(__file__).parents[2] / "build" / "axe" / "node_modules" / "axe-core" / "axe.min.js"
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 740}
PAPER = {"width": 680, "height": 980}
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def _require(found, what):
    """A developer without them can still run the rest. In CI, a skip would hide a broken set-up."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed; `make browser` gets it")
    return found


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    program = _require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        yield browser
        browser.close()


def firefox():
    return launched(_require(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox"))


class _QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def hosted(folder):
    """The address of a folder, served on loopback under a sub-path, as GitHub Pages does."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietFiles, directory=folder.parent)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{folder.name}/"
        finally:
            server.shutdown()


class Visitor:
    """One tab, which notes every error and refuses every request outside `base`."""

    def __init__(self, browser, base, viewport=DESKTOP, **options):
        self.base, self.problems = base, []
        self.page = browser.new_page(viewport=viewport, **options)
        self.page.set_default_timeout(60_000)
        self.page.on("console", lambda message: message.type == "error" and self.problems.append(message.text))
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on("dialog", lambda dialog: (self.problems.append("a dialog opened"), dialog.dismiss()))
        self.page.route(lambda url: not url.startswith((base, "data:")), self._refuse)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.page.close()

    def _refuse(self, route):
        self.problems.append(f"outside request: {route.request.url}")
        route.abort()

    def open(self, name):
        response = self.page.goto(self.base + name)
        assert response is None or response.ok, name
        return self.page

    def violations(self):
        """What axe-core finds serious or critical on the open page. Long tables are checked by their first rows."""
        self.page.evaluate(_require(AXE.exists() and AXE, "axe-core").read_text())
        self.page.evaluate("document.querySelectorAll('.listing tr:nth-child(n+16)').forEach(row => row.remove())")
        found = self.page.evaluate("axe.run({preload: false}).then(result => result.violations)")
        return [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")]

    def overflows(self):
        """Whether the page itself scrolls sideways."""
        return self.page.evaluate("document.documentElement.scrollWidth > innerWidth")

    def cut_off(self, selector):
        """The text of those elements that reach past the edge of their scrolling frame."""
        beyond = """all => all.filter(each => {
            const right = element => element.getBoundingClientRect().right;
            return right(each) > Math.min(right(each.closest('.scroll') ?? document.body), innerWidth) + 1;
        }).map(each => each.textContent)"""
        return self.page.eval_on_selector_all(selector, beyond)
