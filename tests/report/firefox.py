"""A headless Firefox, driven through Marionette on a loopback port of its own choice."""

import json
import shutil
import socket
import subprocess
from itertools import count

from tests.report.browser import Controls
from tests.study import wait_for

FIREFOX = next(filter(None, map(shutil.which, ("firefox-esr", "firefox"))), None)
PREFERENCES = {
    "marionette.port": 0,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "browser.download.viewableInternally.enabledTypes": "",
    "dom.events.testing.asyncClipboard": True,
    "network.dns.disabled": True,
}


class Firefox(Controls):
    def __init__(self, folder):
        self.downloads, self._ids = folder / "downloads", count()
        preferences = PREFERENCES | {"browser.download.dir": str(self.downloads)}
        lines = (f'user_pref("{key}", {json.dumps(value)});' for key, value in preferences.items())
        (folder / "user.js").write_text("\n".join(lines))
        command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", folder]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen(command, env={"HOME": str(folder)}, **quiet)
        port = folder / "MarionetteActivePort"
        number = wait_for(lambda: port.exists() and port.read_text().strip(), self._process)
        with socket.create_connection(("127.0.0.1", int(number))) as connection:
            self._stream = connection.makefile("rwb")
        self._receive()
        self.call("WebDriver:NewSession")

    def close(self):
        self.call("Marionette:Quit")
        self._stream.close()
        self._process.wait(60)

    def call(self, command, **parameters):
        """A message is its length, a colon, and JSON."""
        message = json.dumps([0, next(self._ids), command, parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._receive()
        assert error is None, error
        return result

    def _receive(self):
        length = b""
        while (byte := self._stream.read(1)) != b":":
            assert byte, "Firefox has ended"
            length += byte
        return json.loads(self._stream.read(int(length)))

    def open(self, path):
        self.call("WebDriver:Navigate", url=path.as_uri())

    def resize(self, width, height=800):
        self.call("WebDriver:SetWindowRect", width=width, height=height)
        self.run("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def run(self, script):
        evaluate = "return window.eval(arguments[0])"
        return self.call("WebDriver:ExecuteScript", script=evaluate, args=[script])["value"]
