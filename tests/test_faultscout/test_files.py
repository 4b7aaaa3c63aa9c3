import os
import signal
import subprocess
import sys

import pytest

from faultscout.files import atomic_write, check_outputs, write_text
from faultscout_base.checks import InputError

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals, limits and links")


def write_in_a_child(path, body):
    program = (
        "import os, resource, signal, sys\n"
        "from faultscout.files import atomic_write\n"
        f"with atomic_write(sys.argv[1]) as file: {body}"
    )
    return subprocess.run([sys.executable, "-c", program, path], capture_output=True, text=True)


@pytest.fixture
def earlier(tmp_path):
    write_text(tmp_path / "model.npz", "earlier")
    return tmp_path / "model.npz"


@posix_only
def test_a_kill_during_a_save_leaves_the_earlier_file(earlier):
    child = write_in_a_child(earlier, "file.write(bytes(10**6)); signal.raise_signal(9)")
    assert child.returncode == -signal.SIGKILL
    assert earlier.read_text() == "earlier"


@posix_only
def test_a_disk_that_takes_no_more_leaves_the_earlier_file_and_no_litter(earlier):
    body = "resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)); file.write(bytes(10**6))"
    assert f"File too large: '{earlier}'" in write_in_a_child(earlier, body).stderr
    assert earlier.read_text() == "earlier"
    assert list(earlier.parent.iterdir()) == [earlier]


def test_ctrl_c_during_a_save_leaves_the_earlier_file_and_no_litter(earlier):
    with pytest.raises(KeyboardInterrupt), atomic_write(earlier):
        raise KeyboardInterrupt
    assert earlier.read_text() == "earlier"
    assert list(earlier.parent.iterdir()) == [earlier]


@posix_only
def test_a_save_keeps_links_and_permissions(earlier):
    earlier.chmod(0o600)
    (link := earlier.with_name("latest.npz")).symlink_to(earlier)
    write_text(link, "later")
    assert link.is_symlink()
    assert (earlier.read_text(), earlier.stat().st_mode & 0o777) == ("later", 0o600)


@posix_only
def test_no_output_replaces_an_input_under_any_name(earlier):
    (link := earlier.with_name("other.npz")).symlink_to(earlier)
    for output, source in [(earlier, earlier), (link, earlier), (earlier, earlier.parent)]:
        with pytest.raises(InputError, match="is an input"):
            check_outputs([output], [source])
    with pytest.raises(InputError, match="two outputs"):
        check_outputs([link, earlier], [])


def test_an_output_that_cannot_be_written_is_refused_before_the_work(earlier):
    check_outputs([earlier.parent / "new" / "folders" / "model.npz", os.devnull], [])
    with pytest.raises(InputError, match="is not a folder"):
        check_outputs([earlier / "model.npz"], [])
