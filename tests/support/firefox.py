"""A stock Firefox, behind the part of Playwright's interface that the shared tests use.

Playwright itself drives only its own build. This speaks Marionette, which is WebDriver over a socket.
"""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from support.waiting import wait_for

_KEYS = {"Backspace": "\ue003", "Tab": "\ue004", "Enter": "\ue006", "Control": "\ue009"}
_KEYS |= {"ArrowLeft": "\ue012", "ArrowRight": "\ue014"}
_PREFERENCES = {"marionette.port": 0, "browser.download.folderList": 2, "browser.download.alwaysOpenPanel": False}
# Marionette would let local files share one origin, as no user's Firefox does.
_PREFERENCES |= {"security.fileuri.strict_origin_policy": True}
# Nothing but files and loopback, so that Firefox's own services stay quiet.
_PREFERENCES |= {"network.dns.disabled": True, "network.proxy.type": 0}


@contextmanager
def launched(program):
    with TemporaryDirectory() as temporary:
        profile = Path(temporary)
        (downloads := profile / "downloads").mkdir()
        preferences = (_PREFERENCES | {"browser.download.dir": str(downloads)}).items()
        (profile / "user.js").write_text("".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in preferences))
        command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            try:
                port = profile / "MarionetteActivePort"
                wait_for(lambda: port.exists() and port.read_text())
                with socket.create_connection(("127.0.0.1", int(port.read_text())), timeout=120) as connection:
                    yield Firefox(connection.makefile("rwb"), downloads)
            finally:
                process.terminate()


class Firefox:
    def __init__(self, stream, downloads):
        self._stream, self.downloads, self._current = stream, downloads, None
        self._receive()
        self.ask("NewSession", capabilities={})

    def _receive(self):
        length = b""
        while (byte := self._stream.read(1)).isdigit():
            length += byte
        return json.loads(self._stream.read(int(length)))

    def ask(self, command, tab=None, **arguments):
        if tab not in (None, self._current):
            self.ask("SwitchToWindow", handle=tab)
            self._current = tab
        message = json.dumps([0, 0, f"WebDriver:{command}", arguments]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._receive()
        assert error is None, error["message"]
        return result.get("value", result) if isinstance(result, dict) else result

    def new_context(self):
        """Each local file has storage of its own, and each test its own files."""
        return nullcontext(self)

    def new_page(self):
        return Tab(self, self.ask("NewWindow", type="tab")["handle"])


class Tab:
    def __init__(self, firefox, handle):
        self._ask, self._downloads = partial(firefox.ask, tab=handle), firefox.downloads
        self.keyboard = Keyboard(self._perform)

    def goto(self, url):
        self._ask("Navigate", url=url)

    def reload(self):
        self._ask("Refresh")

    def go_back(self):
        self._ask("Back")

    @property
    def url(self):
        return self._ask("GetCurrentURL")

    def evaluate(self, expression):
        return self._ask("ExecuteScript", script=f"return {expression}", args=[])

    def _find(self, selector):
        return self._ask("FindElement", using="css selector", value=selector)

    def inner_text(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).innerText")

    def click(self, selector):
        self._ask("ElementClick", id=next(iter(self._find(selector).values())))

    def dblclick(self, selector):
        click = [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        self._perform("pointer", {"type": "pointerMove", "origin": self._find(selector), "x": 0, "y": 0}, *click * 2)

    def select_option(self, selector, value):
        self.click(f"{selector} option[value={json.dumps(value)}]")

    def _perform(self, device, *actions):
        self._ask("PerformActions", actions=[{"type": device, "id": device, "actions": actions}])

    @contextmanager
    def expect_download(self):
        def finished():
            files = set(self._downloads.iterdir()) - before
            return [file for file in files if file.suffix != ".part" and file.stat().st_size]

        before, download = set(self._downloads.iterdir()), SimpleNamespace()
        yield download
        wait_for(finished)
        (file,) = finished()
        download.value = SimpleNamespace(suggested_filename=file.name, save_as=partial(shutil.copy, file))


class Keyboard:
    def __init__(self, perform):
        self._perform = perform

    def down(self, key):
        self._perform("key", {"type": "keyDown", "value": _KEYS.get(key, key)})

    def up(self, key):
        self._perform("key", {"type": "keyUp", "value": _KEYS.get(key, key)})

    def press(self, chord):
        for key in chord.split("+"):
            self.down(key)
        for key in reversed(chord.split("+")):
            self.up(key)

    def type(self, text):
        self._perform("key", *({"type": move, "value": key} for key in text for move in ("keyDown", "keyUp")))
