"""`robot watch` on 5,000 MQTT messages a second for a minute: its memory must not grow."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import faultscout
from benchmarks._broker import MOSQUITTO, Broker
from benchmarks._processes import faultscout_command
from benchmarks.harness import Bench
from benchmarks.streams import CHANNELS, RATE, currents, detector

_MESSAGES_A_SECOND = 5_000
_SECONDS_TO_CATCH_UP = 5


def run(bench: Bench) -> None:
    if not bench.peer("paho.mqtt"):
        return
    if not (MOSQUITTO and sys.platform == "linux"):
        bench.report_missing("Mosquitto on Linux")
        return
    seconds = 2 if bench.quick else 60
    with TemporaryDirectory() as folder, Broker(Path(folder)) as broker:
        faultscout.save(detector(), model := Path(folder, "model.npz"))
        command = faultscout_command("robot", "watch", model, broker.url("cart"))
        with subprocess.Popen(
            [sys.executable, *map(str, command)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as watch:
            try:
                assert watch.stderr is not None
                assert "subscribed" in watch.stderr.readline()
                began = time.monotonic()
                peaks = _publish(broker, seconds, watch.pid)
                rate = seconds * _MESSAGES_A_SECOND / (time.monotonic() - began)
                time.sleep(min(seconds, _SECONDS_TO_CATCH_UP))
                peaks.append(_peak_megabytes(watch.pid))
            finally:
                watch.terminate()
            printed, remarks = watch.communicate()
    # Messages that the broker dropped would leave a gap, after which the watch warms up again.
    states = [json.loads(line)["state"] for line in printed.splitlines()]
    dropped = re.findall(r"dropped ([\d,]+) (?:in all|samples)", remarks)
    bench.record("messages a second", rate, at_least=0.99 * _MESSAGES_A_SECOND)
    bench.record("dropped", sum(int(count.replace(",", "")) for count in dropped), at_most=0)
    bench.record("gaps", states.count("warming_up") - 1, at_most=0)
    bench.record("the fault in the last messages was found", states[-1] == "fault", at_least=1)
    bench.record("peak memory after a sixth of the time", peaks[seconds // 6], "MB")
    bench.record("peak memory at the end", peaks[-1], "MB")
    bench.record("growth in memory", peaks[-1] / peaks[seconds // 6], "x", at_most=1.05)


def _publish(broker: Broker, seconds: int, pid: int) -> list[float]:
    """Send a row a message, at an even pace. Returns the process's peak memory at each second."""
    count, peaks = seconds * _MESSAGES_A_SECOND, []
    rows = currents(count, jammed=500, seed=0).round(3).tolist()
    with broker.client() as client:
        began = time.monotonic()
        for number, row in enumerate(rows):
            if number % _MESSAGES_A_SECOND == 0:
                peaks.append(_peak_megabytes(pid))
            if number % 50 == 0:
                time.sleep(max(began + number / _MESSAGES_A_SECOND - time.monotonic(), 0))
            record = {"time": number / RATE, **dict(zip(CHANNELS, row, strict=True))}
            sent = client.publish("cart", json.dumps(record))
        sent.wait_for_publish(_SECONDS_TO_CATCH_UP)
    return peaks


def _peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1e3
