"""Opens a report in headless Firefox, through its own Marionette protocol."""

import json
import socket
import subprocess
import time

import pytest

PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "fission.autostart": False}
PATIENCE = 120
ENTER, SHIFT, TAB, DOWN = "\ue007", "\ue008", "\ue004", "\ue015"
"""WebDriver's codes for keys."""
SETTLED = """
const [done] = arguments;
const check = () => (document.querySelector("figure:not([aria-busy=false])") ? wait() : done());
const wait = () => setTimeout(check, 50);
wait();
"""


@pytest.fixture
def firefox(program, tmp_path):
    """Sends a command, and returns its result."""
    lines = [f"user_pref({json.dumps(key)}, {json.dumps(to)});" for key, to in PREFERENCES.items()]
    (tmp_path / "user.js").write_text("\n".join(lines))
    command = [program("firefox-esr"), "--headless", "--marionette", "--profile", tmp_path]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env={"HOME": str(tmp_path)}, **quiet) as process:
        try:
            address = ("127.0.0.1", port_of(process, tmp_path / "MarionetteActivePort"))
            with (
                socket.create_connection(address, PATIENCE) as link,
                link.makefile("rb") as replies,
            ):

                def send(name, **parameters):
                    message = json.dumps([0, 1, f"WebDriver:{name}", parameters]).encode()
                    link.sendall(b"%d:%s" % (len(message), message))
                    _, _, error, result = read(replies)
                    assert error is None, error
                    return result

                read(replies)  # its greeting
                send("NewSession")
                yield send
        finally:
            process.kill()


def port_of(process, file):
    deadline = time.monotonic() + PATIENCE
    while not (file.exists() and file.read_text()):
        assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
        time.sleep(0.1)
    return int(file.read_text())


def read(replies):
    """A message is its length, a colon, and JSON."""
    digits = b""
    while (byte := replies.read(1)) not in (b":", b""):
        digits += byte
    return json.loads(replies.read(int(digits)))


def test_the_keyboard_chooses_for_the_whole_page(firefox, reported):
    def run(script, *arguments):
        return firefox("ExecuteScript", script=script, args=arguments)["value"]

    def texts(selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((at) => at.textContent)"
        return run(script, selector)

    def focus(selector):
        run("document.querySelector(arguments[0]).focus()", selector)

    def press(*chords):
        actions = [
            {"type": kind, "value": key}
            for chord in chords
            for kind, keys in (("keyDown", chord), ("keyUp", chord[::-1]))
            for key in keys
        ]
        firefox("PerformActions", actions=[{"type": "key", "id": "keys", "actions": actions}])
        firefox("ExecuteAsyncScript", script=SETTLED, args=[])

    firefox("SetTimeouts", script=PATIENCE * 1000)
    firefox("Navigate", url=reported("field", "")[1].as_uri())
    focus("#choice input")
    press(*"s01", ENTER)
    assert texts("#choice output p")[0].startswith("Rank 2 of 30")
    assert texts(".heatmap th")[2] == "s01"
    assert texts("#cactus-plot .role-legend-label text")[2:] == ["s01 (10)", "28 others"]
    assert len(texts(".instances tbody tr")) == 12

    focus(".picker label + label select")
    press(DOWN)
    assert texts(".picker option:checked") == ["s01", "s02"]
    for _ in range(12):
        press(SHIFT + TAB)
        top = run("return document.activeElement.getBoundingClientRect().top")
        assert top >= run("return document.querySelector('#bar').getBoundingClientRect().bottom")
