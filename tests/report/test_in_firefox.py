"""Opens a report in headless Firefox, through its own Marionette protocol."""

import json
import os
import socket
import subprocess
import time

import pytest

pytestmark = pytest.mark.skipif(
    not os.environ.get("TEST_FIREFOX"), reason="Firefox is slow to start; set TEST_FIREFOX=1"
)

PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "fission.autostart": False}
PATIENCE = 120
CHOOSE = """
const [name, done] = arguments;
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((each) => each.textContent);
const settled = async () => {
    do await new Promise((resume) => setTimeout(resume, 50));
    while (all("figure:not([aria-busy=false])").length);
};
settled().then(async () => {
    const filter = document.querySelector(".ranking input");
    filter.value = name;
    filter.dispatchEvent(new Event("input"));
    await settled();
    done({
        legend: texts("#cactus-plot .role-legend-label text"),
        columns: texts(".heatmap th"),
        card: texts("#families .standings p"),
        instances: all(".instances tbody tr").length,
    });
});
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


def test_one_choice_holds_for_the_page(firefox, reported):
    firefox("SetTimeouts", script=PATIENCE * 1000)
    firefox("Navigate", url=reported("field", "")[1].as_uri())
    page = firefox("ExecuteAsyncScript", script=CHOOSE, args=["s20"])["value"]
    assert "s20 (10)" in page["legend"]
    assert page["columns"][2] == "s20"
    assert page["card"][0].startswith("Best families: mine (rank 1")
    assert page["instances"] == 12
