"""Every kind of export under strict compilers and sanitizers, and on the emulated chip."""

import re
import subprocess
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import faultscout
from faultscout.exporting.generation.kinds import program_for
from faultscout.exporting.generation.program import merged
from faultscout.exporting.generation.writing import Writer
from faultscout.exporting.verification.compiling import host_compiler, run_tool
from gcdt_core import DecisionTree
from tests.test_faultscout.test_exporting.building import (
    STRICT,
    cpp_compiler,
    need_tools,
    run_main,
)

SANITIZERS = ("-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all")


def all_selftests(names):
    """One translation unit, as in a unity build, which also finds any name without its prefix."""
    files = [f"{name}{end}" for end in (".h", ".h", ".c", "_selftest.c") for name in names]
    includes = "".join(f'#include "{file}"\n' for file in files)
    return f"{includes}int main(void) {{ return {' || '.join(f'{n}_selftest()' for n in names)}; }}"


def test_hard_case_several_models_in_one_binary(folder, every_kind):
    assert run_main(folder, all_selftests(every_kind), flags=["-pedantic"]) == []


def test_every_export_builds_as_cpp(folder, every_kind):
    (folder / "all.cpp").write_text(all_selftests(every_kind))
    run_tool([*cpp_compiler(), *STRICT, "all.cpp", "-o", "cpp"], folder)
    run_tool([folder / "cpp"], folder)


def test_sanitizers_find_nothing(folder, every_kind):
    (folder / "empty.c").write_text("int main(void) { return 0; }")
    try:
        run_tool([*host_compiler(), *SANITIZERS, "empty.c", "-o", "empty"], folder)
        run_tool([folder / "empty"], folder)
    except ValueError:
        pytest.skip("this compiler has no sanitizers that work here")
    run_main(folder, all_selftests(every_kind), flags=SANITIZERS)


def test_every_example_runs(folder, every_kind):
    for name in ("tree", "network8", "plant", "healthy", "robot"):
        main = (folder / f"{name}_example.c").read_text()
        assert run_main(folder, main, f"{name}.c", f"{name}_selftest.c")


INTERLEAVED = """
#include <stdio.h>
#include "plant.h"

int main(void)
{
    const plant_real rows[2][8] = {{1, 1, 1, 1, 1, 1, 1, 1}, {0, -1, -1, -2, -1, -1, 0, 0}};
    plant_inspection both[2];
    plant_start(&both[0], rows[0], 0);
    plant_start(&both[1], rows[1], 0);
    for (int turn = 0; turn < 16; turn++) {
        int variable = plant_request(&both[turn % 2]);
        if (variable != PLANT_DONE) {
            plant_tell(&both[turn % 2], variable, rows[turn % 2][variable]);
        }
    }
    puts(plant_class_names[plant_diagnosis(&both[0])]);
    puts(plant_class_names[plant_diagnosis(&both[1])]);
    return 0;
}
"""


def test_two_inspections_interleave(folder, plant):
    alone = plant.predict([[1] * 8, [0, -1, -1, -2, -1, -1, 0, 0]]).tolist()
    assert run_main(folder, INTERLEAVED, "plant.c") == alone == ["wear", "leak"]


@pytest.mark.parametrize(
    ("name", "changed"), [("tree", "thresholds"), ("network", "biases"), ("robot8", "biases")]
)
def test_the_selftest_notices_a_changed_table(every_kind, tmp_path, name, changed):
    model, int8 = every_kind[name]
    faultscout.export(model, tmp_path, int8=int8)
    source, start = tmp_path / "model.c", rf"(model_{changed}\[\d+\] = \{{\s+)([^,]+,\s+){{4}}"
    source.write_text(re.sub(start, r"\g<1>" + "9999999, " * 4, source.read_text()))
    with pytest.raises(ValueError, match="a failed with status"):
        run_main(tmp_path, all_selftests(["model"]))


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("clang -fno-honor-nans", None),
        ("clang -ffinite-math-only", ["tree", "doubles", "robot8", "histograms"]),
        ("gcc -ffinite-math-only", None),
    ],
)
def test_missing_values_do_not_depend_on_a_compiler_believing_in_nan(
    folder, every_kind, monkeypatch, command, names
):
    need_tools(command.split()[0])
    monkeypatch.setenv("CC", command)
    run_main(folder, all_selftests(names or every_kind), flags=["-O2"])


@pytest.mark.parametrize("path", [r"C:\mingw\bin\gcc.exe", r"C:\Program Files\LLVM\clang.exe"])
def test_a_windows_path_in_cc_keeps_its_backslashes(monkeypatch, path):
    monkeypatch.setattr("shutil.which", lambda name: name if name == path else None)
    for value, words in [(path, [path]), (f'"{path}" -m32', [path, "-m32"])]:
        monkeypatch.setenv("CC", value)
        assert host_compiler() == words


def test_fast_math_is_refused(folder):
    command = [*host_compiler(), "-ffast-math", "-c", "tree.c"]
    assert "-ffast-math" in subprocess.run(command, cwd=folder, capture_output=True).stderr.decode()


def test_parts_may_share_a_name_only_with_its_value():
    assert merged({"a": 1}, {"b": 2, "a": 1}) == {"a": 1, "b": 2}
    with pytest.raises(AssertionError, match="'a'"):
        merged({"a": np.zeros(2)}, {"a": np.zeros(3)})


def test_hard_case_names(tmp_path):
    tags = ["PT-101", "PT.101", "pt_101_2", "int", "Δp", "流量", "??/", "$code", "model_x"]
    labels = ['say "hi"', "*/", "<b>", "=1+1", "back\\", "%s", "é9", "", "${tables}"]
    model = DecisionTree().fit(pl.DataFrame(np.eye(9), schema=tags), labels)
    faultscout.export(model, tmp_path, "3rd-pump")
    main = """#include <stdio.h>
        #include "3rd-pump.h"
        int main(void) {
            for (int i = 0; i < 9; i++) puts(model_3rd_pump_input_names[i]);
            for (int i = 0; i < 9; i++) puts(model_3rd_pump_class_names[i]);
            return MODEL_3RD_PUMP_INPUT_DELTA_P != 4;
        }"""
    assert run_main(tmp_path, main, "3rd-pump.c") == tags + sorted(labels)


def test_no_name_of_ours_could_be_that_of_an_input_class_or_place(every_kind):
    for model, int8 in every_kind.values():
        nameless = replace(program_for(model, int8), names={})
        text = "".join(Writer(nameless).library().values())
        assert re.findall(r"MODEL_(?:INPUT|CLASS|PLACE)_\w+", text) == []
