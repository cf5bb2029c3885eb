"""Other people's OSC software as clients."""

import re
import shutil
import subprocess

import pytest

from tests.support.bridge import stop

PATCH = """#N canvas 0 0 400 300 12;
#X obj 0 0 r bar;
#X obj 0 30 oscformat dat bar;
#X obj 0 60 netsend -u -b;
#X obj 150 0 r net;
#X obj 0 90 oscparse;
#X obj 0 120 print heard;
#X connect 0 0 1 0;
#X connect 1 0 2 0;
#X connect 3 0 2 0;
#X connect 2 1 4 0;
#X connect 4 0 5 0;
"""
BAR = (0, 60, 0, 2, 64, 2, 1, 67, 3, 1)


@pytest.fixture
def expected(osc_bridge):
    client = osc_bridge.client()
    client.send("/dat/bar", *BAR)
    replies = client.until("/dat/done")
    assert replies[0][0] == "/dat/chord"
    return replies


@pytest.mark.skipif(not shutil.which("oscsend"), reason="needs oscsend (liblo-tools)")
def test_oscsend_is_answered_through_from(osc_bridge, client, expected):
    arguments = (osc_bridge.port, "/dat/from", "iss" + "i" + "idf" * 3, client.port, "shell")
    command = ["oscsend", "127.0.0.1", *arguments, "/dat/bar", *BAR]
    subprocess.run(list(map(str, command)), check=True)
    assert client.until("/dat/done") == expected


@pytest.mark.skipif(not shutil.which("pd"), reason="needs Pure Data")
def test_pure_data_sends_a_bar_and_reads_the_chords(osc_bridge, expected, tmp_path):
    (tmp_path / "peer.pd").write_text(PATCH)
    script = f"net connect 127.0.0.1 {osc_bridge.port}; bar {' '.join(map(str, BAR))}"
    headless = ["-nogui", "-nosound", "-nomidi", "-noprefs", "-nrt", "-stderr"]
    command = ["timeout", "30", "pd", *headless, "-open", tmp_path / "peer.pd", "-send", script]
    heard = []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as pd:
        for line in pd.stderr:
            heard += re.findall(r"heard: (?:list )?dat (.*)", line)
            if "done" in line:
                break
        stop(pd)
    assert [line.split() for line in heard] == [
        [address.removeprefix("/dat/"), *(v if isinstance(v, str) else f"{v:g}" for v in values)]
        for address, *values in expected
    ]
