"""Every kind of export on emulated chips: its self-test, and the sizes that its header states."""

import re

import numpy as np
import pytest

import faultscout
from faultscout.exporting import footprint
from faultscout.exporting.budget import FlashBudget
from faultscout.exporting.generation.chips import CHIPS, find_chip
from faultscout.exporting.verification.compiling import run_tool
from faultscout_base.checks import InputError
from nn_lite import MLP
from tests.test_faultscout.test_exporting.building import need_emulator, need_tools, run_on_avr

AVR_GCC = (
    *("avr-gcc", "-mmcu=atmega2560", "-std=gnu11", "-Os", "-ffunction-sections", "-fdata-sections"),
    *("-Wl,--gc-sections", "-Wall", "-Wextra", "-Waddr-space-convert", "-Werror"),
)
AVR_MAIN = r"""
#include <avr/interrupt.h>
#include <avr/sleep.h>
#include "NAME.h"

int main(void)
{
    UCSR0B = _BV(TXEN0);
    for (const char *letter = NAME_selftest() ? "FAILED\n" : "passed\n"; *letter; letter++) {
        loop_until_bit_is_set(UCSR0A, UDRE0);
        UDR0 = *letter;
    }
    cli();
    sleep_mode();
}
"""
RUN_SELFTEST = '#include "{0}_selftest.c"\nvoid run(int *wrong) {{ *wrong = {0}_selftest(); }}'
WITH_M4F_ASSEMBLY = ("network", "robot8", "gaussians")


def public_names(folder, name):
    found = re.findall(rf"^\w[\w *]*?\b({name}_\w+)[(\[]", (folder / f"{name}.h").read_text(), re.M)
    return [symbol for symbol in found if not symbol.endswith("_selftest")]


@pytest.mark.parametrize("chip", ["cortex-m4f", "cortex-m0plus", "rv32imc"])
def test_every_export_passes_its_selftest_on_a_32_bit_core(folder, every_kind, chip):
    need_emulator()
    from faultscout.exporting.emulating import COMPILERS, link

    for name, (model, int8) in every_kind.items():
        if chip == "cortex-m4f" and name not in WITH_M4F_ASSEMBLY:  # the next test runs the rest
            continue
        (folder / "run.c").write_text(RUN_SELFTEST.format(name))
        sources, public = ["run.c", f"{name}.c"], public_names(folder, name)
        alone = link(folder, [f"{name}.c"], public[::-1], COMPILERS[chip])
        tested = link(folder, sources, ["run", *public], COMPILERS[chip])
        tested.call("run", failures := np.full(1, -1, np.int32))
        assert failures == 0, name
        stated = footprint(model, int8, chip).flash_bytes
        assert alone.flash_bytes <= stated < 1.5 * alone.flash_bytes + 2000, name
        assert tested.flash_bytes - alone.flash_bytes <= alone.flash_bytes, name


def test_every_export_keeps_to_its_stated_size_on_a_cortex_m4f(every_kind):
    need_emulator()
    from faultscout.exporting.emulating import measure

    for name, (model, int8) in every_kind.items():
        stated, built = footprint(model, int8), measure(model, int8)
        assert 0 <= stated.flash_bytes - built.flash_bytes < 2000, (name, stated, built)
        assert 0 <= stated.ram_bytes - built.ram_bytes < 400, (name, stated, built)
        assert 0 < built.instructions <= built.most_instructions


def test_every_export_passes_its_selftest_on_an_avr_with_its_tables_in_flash(folder, every_kind):
    need_tools("avr-gcc", "simavr")
    for name, (model, int8) in every_kind.items():
        if name == "doubles":
            continue
        run_tool([*AVR_GCC, "-c", f"{name}.c", "-o", "avr.o"], folder)
        build = *AVR_GCC, "avr.o", "-o", "avr.elf"
        (folder / "avr.c").write_text(AVR_MAIN.replace("NAME", name))
        run_tool([*build, "avr.c", f"{name}_selftest.c"], folder)
        assert run_on_avr(folder / "avr.elf", "atmega2560") == ["passed"], name
        assert avr_sizes(folder)[1] < 32, name
        (folder / "avr.c").write_text("int main(void) { return 0; }")
        run_tool([*build, "avr.c", *(f"-Wl,-u,{n}" for n in public_names(folder, name))], folder)
        built, stated = sum(avr_sizes(folder)), footprint(model, int8, "mega").flash_bytes
        assert built <= stated < 1.5 * built + 2000, name


def avr_sizes(folder):
    """The bytes that stay in flash, and those that are copied into RAM."""
    return [int(size) for size in run_tool(["avr-size", "avr.elf"], folder).split()[6:8]]


@pytest.mark.parametrize(
    ("width", "standard", "message"),
    [
        (8, "-std=c99", "keeps tables in flash"),
        (600, "-std=gnu99", "more RAM than this AVR has"),
    ],
)
def test_an_avr_build_that_would_answer_wrongly_is_stopped(tmp_path, width, standard, message):
    need_tools("avr-gcc")
    faultscout.export(MLP((width,), epochs=1).fit(np.eye(2), [0, 1]), tmp_path)
    with pytest.raises(InputError, match=message):
        run_tool(["avr-gcc", "-mmcu=atmega328p", standard, "-c", "model.c"], tmp_path)


@pytest.mark.parametrize("chip", CHIPS)
def test_the_header_and_the_budget_follow_the_chip(network, tmp_path, chip):
    stated = faultscout.export(network, tmp_path, chip=chip).flash_bytes
    header = (tmp_path / "model.h").read_text()
    assert f"{stated:,} bytes" in header
    assert CHIPS[chip].title in header
    assert FlashBudget(stated, chip=chip).fits(network)
    assert not FlashBudget(stated - 1, chip=chip).fits(network)


def test_a_model_that_the_chip_cannot_hold_is_refused(every_kind, tmp_path):
    large = MLP((100, 100), epochs=1).fit(np.eye(2), [0, 1])
    for model, reason in [(large, "bytes of flash"), (every_kind["doubles"][0], "doubles")]:
        with pytest.raises(InputError, match=reason):
            faultscout.export(model, tmp_path, chip="Uno")
        assert not FlashBudget(None, chip="uno").fits(model)


def test_a_watch_that_the_chip_cannot_hold_may_be_left_out(auto, tmp_path):
    with pytest.raises(InputError, match="--no-watch"):
        faultscout.export(auto["gaussians"], tmp_path, chip="uno")
    assert faultscout.export(auto["gaussians"].exporting_watch(False), tmp_path, chip="uno").files


def test_a_chip_is_found_by_any_usual_spelling():
    assert find_chip("Cortex M0+") == CHIPS["cortex-m0plus"]
    with pytest.raises(InputError, match="Did you mean 'atmega328p'"):
        find_chip("atmega382p")
