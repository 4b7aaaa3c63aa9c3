"""Commands as whole processes: pipes, signals, locales and limits."""

import gzip
import os
import signal
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from faultscout.models.model_file import MAX_UNPACKED_BYTES
from faultscout.tables.limits import MAX_LINE_BYTES
from faultscout_base.checks import MAX_CLASSES, MAX_COLUMNS

resource = pytest.importorskip("resource", reason="needs signals and limits")
FIT = "plant", "fit", "--label=fault", "--monitored=Δp", "--model=mdt"


@pytest.fixture(scope="module")
def folder(tmp_path_factory, run):
    folder = tmp_path_factory.mktemp("processes")
    values = np.random.default_rng(0).normal(size=(20_000, 2)).round(3)
    rows = [f"{'leak' if drop + flow > 0 else 'ok'},{drop},{flow}" for drop, flow in values]
    (folder / "rows.csv").write_text("\n".join(["fault,Δp,flow", *rows]), encoding="utf-8")
    run(*FIT, folder / "rows.csv", "--out", folder / "model.npz")
    return folder


def launch(folder, *arguments, limits=(), stdout=subprocess.PIPE, **variables):
    def limit():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background shell would have it ignored
        for kind, amount in limits:
            resource.setrlimit(kind, (amount, amount))

    return subprocess.Popen(
        [sys.executable, "-m", "faultscout", *map(str, arguments)],
        cwd=folder,
        env=os.environ | {"PYTHONUNBUFFERED": "", **variables},
        stdin=subprocess.PIPE,
        stdout=stdout,
        stderr=subprocess.PIPE,
        preexec_fn=limit,
        encoding="utf-8",
    )


@pytest.mark.parametrize("command", ["plant predict model.npz rows.csv", "info model.npz"])
def test_a_closed_pipe_ends_a_command_quietly(folder, command):
    with launch(folder, *command.split()) as process:
        process.stdout.close()
        assert process.stderr.read() == ""


def test_ctrl_c_ends_an_inspection_quietly_and_keeps_it(folder, tmp_path):
    saved = tmp_path / "inspection.json"
    options = "--save", saved, "--readings=rows.csv"  # the table reader must not swallow the signal
    with launch(folder, "plant", "diagnose", "model.npz", *options) as process:
        print('{"type": "start", "readings": {"Δp": 0}}', file=process.stdin, flush=True)
        assert '"ready"' in process.stdout.readline()
        assert '"request"' in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.wait(20), process.stderr.read().strip()) == (130, "")
    assert '"readings"' in saved.read_text()


def test_a_full_disk_leaves_the_earlier_model_and_says_why(folder):
    before = (folder / "model.npz").read_bytes()
    full = [(resource.RLIMIT_FSIZE, 500)]
    process = launch(folder, *FIT, "rows.csv", "--out=model.npz", limits=full)
    assert process.communicate()[1].endswith("Error: model.npz: File too large.\n")
    assert (folder / "model.npz").read_bytes() == before


def test_the_demo_refuses_a_folder_that_it_cannot_fill_before_any_work(tmp_path):
    (tmp_path / "robot").touch()
    last_words = launch(tmp_path, "demo", "--out=.").communicate()[1].splitlines()[-1]
    assert last_words.startswith("Error: robot/test.csv cannot be written")
    assert [path.name for path in tmp_path.iterdir()] == ["robot"]


def test_letters_that_the_terminal_lacks_are_spelt_out(folder):
    process = launch(folder, "plant", "explain", "model.npz", PYTHONIOENCODING="ascii")
    assert "if \\u0394p <=" in process.communicate()[0]


def too_many_classes(path):
    path.write_text("fault,Δp\n" + "".join(f"c{n},1\n" for n in range(20 * MAX_CLASSES)), "utf-8")


def too_many_columns(path):
    names = ["fault", "Δp", *(f"c{n}" for n in range(MAX_COLUMNS))]
    path.write_text(",".join(names) + f"\nok{',1' * (len(names) - 1)}" * 20, "utf-8")


def too_long_a_line(path):
    path.write_bytes(b"fault,x\nok," + b"1" * 8 * MAX_LINE_BYTES)


def gzip_bomb(path):
    path.write_bytes(gzip.compress(b"ok,1\n" * 2**20) * 2000)


def model_bomb(path):
    """Its directory claims the size, which is all that the loader may look at."""
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("header.npy", b"")
        archive.infolist()[0].file_size = 3 * MAX_UNPACKED_BYTES


@pytest.mark.parametrize(
    "write", [too_many_classes, too_many_columns, too_long_a_line, gzip_bomb, model_bomb]
)
def test_input_past_a_limit_is_refused_within_a_cap_on_memory_and_time(tmp_path, write):
    write(tmp_path / "input")
    command = ("info", "input") if write is model_bomb else (*FIT, "input", "--out=model.npz")
    caps = [(resource.RLIMIT_DATA, 2**30), (resource.RLIMIT_CPU, 8)]
    # Each thread of a pool reserves memory, and the cap is not about how many cores there are.
    process = launch(
        tmp_path, *command, limits=caps, POLARS_MAX_THREADS="2", OPENBLAS_NUM_THREADS="1"
    )
    last_words = process.communicate()[1].splitlines()[-1]
    assert process.returncode == 1
    assert last_words.startswith("Error: input")
    assert "limit" in last_words
