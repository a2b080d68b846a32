"""Drives headless Chromium through its DevTools pipe, with real mouse events."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# Chromium reads commands from descriptor 3 and answers on 4. Its sandbox refuses to run as root.
LAUNCH = (
    "exec timeout 300 chromium --headless --no-sandbox --disable-gpu --disable-dev-shm-usage "
    "--disable-background-networking --disable-component-update --remote-debugging-pipe "
    '--host-resolver-rules="MAP * ~NOTFOUND" --user-data-dir="$0" 3<&0 4>&1 >/dev/null 2>&1'
)
TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Browser:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.process = process
        self.unread = b""
        self.calls = 0
        self.session: dict[str, str] = {}
        self.events: list[dict[str, Any]] = []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def receive(self) -> dict[str, Any]:
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            assert more, "Chromium has ended; is the package chromium installed?"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method: str, **params: Any) -> Any:
        self.calls += 1
        message = {"id": self.calls, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while (reply := self.receive()).get("id") != self.calls:
            self.events.append(reply)
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, method: str) -> list[dict[str, Any]]:
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, page: Path, height: int = 900) -> None:
        size = {"width": 1200, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.events.clear()
        self.call("Page.navigate", url=page.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.events.append(self.receive())

    def value(self, expression: str) -> Any:
        """The value of some JavaScript, once the page has drawn."""
        code = f"{TWO_FRAMES}.then(() => {expression})"
        reply = self.call(
            "Runtime.evaluate", expression=code, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector: str) -> list[str]:
        return self.value(f"[...document.querySelectorAll({selector!r})].map(e => e.textContent)")

    def mouse(self, kind: str, selector: str, across: float = 0.5, **more: Any) -> None:
        box = self.value(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")
        x, y = box["x"] + across * box["width"], box["y"] + box["height"] / 2
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **more)

    def drag(self, selector: str, start: float, end: float) -> None:
        for kind, across in (("Pressed", start), ("Moved", end), ("Released", end)):
            self.mouse(kind, selector, across, button="left", clickCount=1)

    def click(self, selector: str) -> None:
        self.drag(selector, 0.5, 0.5)


@contextmanager
def chromium(profile: Path) -> Iterator[Browser]:
    """Chromium ends when its pipe closes."""
    call = ["sh", "-c", LAUNCH, str(profile)]
    with subprocess.Popen(call, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Browser(process)
