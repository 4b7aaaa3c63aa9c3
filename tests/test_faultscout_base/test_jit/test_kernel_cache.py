import importlib.util
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from faultscout_base.jit.kernels import COMPILED

pytestmark = pytest.mark.skipif(not COMPILED, reason="nothing is compiled")

SOURCES = {
    "settings": """
from collections import namedtuple
OFFSET = 100
Pair = namedtuple("Pair", "first second")
""",
    "callee": """
import settings
from faultscout_base.jit.kernels import kernel

@kernel
def factor():
    return 3

@kernel(inline=True)
def offset():
    return settings.OFFSET
""",
    "caller": """
from callee import factor, offset
from faultscout_base.jit.kernels import kernel

@kernel
def scaled(pair):
    return factor() * pair.first + offset()
""",
}


@pytest.fixture
def open_kernel(tmp_path, monkeypatch):
    """Import the modules afresh, as a new process would, after an edit to their text."""

    def opened(old="", new=""):
        for name, source in SOURCES.items():
            path = tmp_path / f"{name}.py"
            path.write_text(source.replace(old, new))
            module = importlib.util.module_from_spec(
                importlib.util.spec_from_file_location(name, path)
            )
            monkeypatch.setitem(sys.modules, name, module)
            exec(compile(path.read_text(), path, "exec"), vars(module))
        return module.scaled, sys.modules["settings"].Pair

    return opened


@pytest.mark.parametrize(
    ("old", "new", "expected", "compilations"),
    [
        ("OFFSET = 100", "OFFSET = 200", 203, 1),
        ("return 3", "return 5", 105, 1),
        ("first second", "second first", 106, 1),
        ("from ", "# A comment, and a name that no kernel reads.\nUNUSED = 1\nfrom ", 103, 0),
    ],
)
def test_a_kernel_compiles_again_only_when_an_edit_reaches_it(
    open_kernel, old, new, expected, compilations
):
    scaled, pair = open_kernel()
    assert scaled(pair(1, 2)) == 103
    scaled, pair = open_kernel(old, new)
    assert scaled(pair(1, 2)) == expected
    assert len(scaled.stats.cache_misses) == compilations


def test_another_process_finds_the_machine_code_without_importing_the_compiler(
    open_kernel, tmp_path
):
    scaled, pair = open_kernel()
    scaled(pair(1, 2))
    script = (
        "import sys; from caller import scaled; from settings import Pair;"
        "print(scaled(Pair(1, 2)), len(scaled.stats.cache_misses));"
        "print('numba.np.arraymath' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path, text=True)
    assert output.split() == ["103", "0", "False"]


def test_two_processes_that_save_at_once_keep_their_own_machine_code(open_kernel):
    """Each has chosen its file's name before the other writes anything."""
    from faultscout_base.jit.kernel_cache import KernelCache

    stores = [KernelCache(open_kernel()[0])._cache_file for _ in range(2)]
    keys = [((kind,), "processor", "bytecode") for kind in ("int64", "float64")]
    both_ready = threading.Barrier(2, timeout=10)

    def save(store, key):
        open_for_write = store._open_for_write
        store._open_for_write = lambda path: (both_ready.wait(), open_for_write(path))[1]
        store.save(key, f"code for {key}")

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(save, stores, keys))
    later = KernelCache(open_kernel()[0])._cache_file
    assert [later.load(key) for key in keys] == [f"code for {key}" for key in keys]
