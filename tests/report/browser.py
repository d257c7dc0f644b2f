"""A headless Chromium, driven through its DevTools pipe, so that one start serves every test."""

import fcntl
import json
import os
import shutil
import subprocess
from itertools import count

from tests.study import wait_for

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--hide-scrollbars",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-extensions",
    "--disable-sync",
    *["--no-sandbox"] * (os.geteuid() == 0),
]


class Controls:
    """The page's buttons, for a browser that has `run` and a folder of `downloads`."""

    def press(self, within, text):
        """Press the button with this text in the first element that the selector finds."""
        buttons = f"[...document.querySelector({json.dumps(within)}).querySelectorAll('button')]"
        self.run(f"{buttons}.find((each) => each.textContent === {json.dumps(text)}).click()")

    def copied(self, within):
        self.press(within, "Copy")
        label = f"document.querySelector({json.dumps(within + ' .tools button')}).textContent"
        wait_for(lambda: self.run(label) != "Copy")
        return self.run("navigator.clipboard.readText()")

    def downloaded(self, within, text, name):
        path = self.downloads / name
        self.press(within, text)
        wait_for(lambda: path.exists() and path.stat().st_size)
        content = path.read_bytes()
        path.unlink()
        return content


class Browser(Controls):
    def __init__(self, folder):
        self.downloads, self.events, self._ids, self._unread = (
            folder / "downloads",
            [],
            count(),
            b"",
        )
        (its_input, self._input), (self._output, its_output) = os.pipe(), os.pipe()

        def on_descriptors_3_and_4():
            spare = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in (its_input, its_output)]
            for descriptor, end in enumerate(spare, start=3):
                os.dup2(end, descriptor)

        self._process = subprocess.Popen(
            [CHROMIUM, *FLAGS, f"--user-data-dir={folder / 'profile'}", "about:blank"],
            preexec_fn=on_descriptors_3_and_4,
            close_fds=False,
            stderr=subprocess.DEVNULL,
        )
        os.close(its_input)
        os.close(its_output)
        self._session = {}
        self.call("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(self.downloads))
        self.call(
            "Browser.grantPermissions",
            permissions=["clipboardReadWrite", "clipboardSanitizedWrite"],
        )
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **tab, flatten=True)
        for domain in ("Page", "Runtime", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        """Chromium ends when its pipe does."""
        os.close(self._input)
        self._process.wait(60)
        os.close(self._output)

    def call(self, method, **params):
        message = {"id": next(self._ids), "method": method, "params": params} | self._session
        os.write(self._input, json.dumps(message).encode() + b"\0")
        while (reply := self._receive()).get("id") != message["id"]:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            chunk = os.read(self._output, 1 << 20)
            assert chunk, "Chromium has ended"
            self._unread += chunk
        text, self._unread = self._unread.split(b"\0", 1)
        self.events.append(json.loads(text))
        return self.events[-1]

    def seen(self, method):
        """The parameters of each such event since the page was opened."""
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self._receive()

    def resize(self, width, height=800):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)
        self.run("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def run(self, script):
        options = {"awaitPromise": True, "returnByValue": True, "userGesture": True}
        reply = self.call("Runtime.evaluate", expression=script, **options)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")
