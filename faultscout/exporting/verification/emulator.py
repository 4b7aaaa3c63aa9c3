"""Emulated Cortex-M and RISC-V cores that count instructions. They need the `mcu` extra."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import unicorn
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from unicorn import arm_const as arm
from unicorn import riscv_const as riscv

from faultscout.exporting.generation.program import round_up
from faultscout_base.arrays import Array

_PAGE = 0x1000
_RETURN, _STACK_TOP, _DATA = 0x1000, 0x2100_0000, 0x6000_0000
_STACK_BYTES = 2**19
_PAINT = 0xA5


class _Core(NamedTuple):
    """What differs between instruction sets."""

    architecture: int
    mode: int
    model: int
    arguments: range
    stack_pointer: int
    return_address: int
    is_long: Callable[[int], bool]
    """Whether an instruction with this first halfword has a second."""


_THUMB = _Core(
    unicorn.UC_ARCH_ARM,
    unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS,
    arm.UC_CPU_ARM_CORTEX_M4,  # it runs every instruction of a Cortex-M0+ too
    range(arm.UC_ARM_REG_R0, arm.UC_ARM_REG_R3 + 1),
    arm.UC_ARM_REG_SP,
    arm.UC_ARM_REG_LR,
    lambda halfword: halfword >= 0xE800,
)
_RISC_V = _Core(
    unicorn.UC_ARCH_RISCV,
    unicorn.UC_MODE_RISCV32,
    riscv.UC_CPU_RISCV32_SIFIVE_E31,
    range(riscv.UC_RISCV_REG_A0, riscv.UC_RISCV_REG_A3 + 1),
    riscv.UC_RISCV_REG_SP,
    riscv.UC_RISCV_REG_RA,
    lambda halfword: halfword % 4 == 3,
)


class Cost(NamedTuple):
    """Of one call, with all that it calls."""

    instructions: int
    stack_bytes: int


class Emulator:
    """A linked image, loaded and ready to have its functions called."""

    def __init__(self, image: Path) -> None:
        with image.open("rb") as file:
            elf: Any = ELFFile(file)
            self._core = _RISC_V if elf["e_machine"] == "EM_RISCV" else _THUMB
            symbols = elf.get_section_by_name(".symtab").iter_symbols()
            self._addresses = {symbol.name: symbol["st_value"] for symbol in symbols}
            loaded = [part for part in elf.iter_sections() if part["sh_flags"] & SH_FLAGS.SHF_ALLOC]
            self._sections = [(part["sh_addr"], part.data()) for part in loaded]
        # Unwinding tables serve C++ exceptions alone, and firmware's linker scripts drop them.
        kept = [part for part in loaded if not part.name.startswith((".ARM.ex", ".eh_frame"))]
        self.flash_bytes = sum(part["sh_size"] for part in kept if part["sh_type"] != "SHT_NOBITS")
        self.static_ram_bytes = sum(
            part["sh_size"] for part in kept if part.name in (".data", ".bss", ".sdata", ".sbss")
        )

    def call(self, function: str, *arguments: int | Array, watch: str | None = None) -> list[Cost]:
        """Call a function from reset. Arrays go by address, and get back what it wrote to them.

        Returns the cost of each call of the function `watch`. Watching is slow.
        """
        machine, places = self._reset(), []
        for position, argument in enumerate(arguments):
            if isinstance(argument, np.ndarray):
                address = _DATA + position * 0x2000_0000
                machine.mem_map(address, round_up(argument.nbytes + 1, _PAGE))
                machine.mem_write(address, argument.tobytes())
                places.append((address, argument))
                argument = address
            machine.reg_write(self._core.arguments[position], argument)
        meter = _CallMeter(machine, self._core, self._addresses[watch]) if watch else None
        machine.emu_start(self._addresses[function], _RETURN)
        if meter and meter.is_inside:  # the watched function was the last to return
            meter.leave()
        for address, array in places:
            written = np.frombuffer(machine.mem_read(address, array.nbytes), array.dtype)
            array[...] = written.reshape(array.shape)
        return meter.costs if meter else []

    def _reset(self) -> Any:
        machine = unicorn.Uc(self._core.architecture, self._core.mode)
        machine.ctl_set_cpu_model(self._core.model)
        end = max(address + len(data) for address, data in self._sections)
        machine.mem_map(_RETURN, round_up(end, _PAGE))
        for address, data in self._sections:
            machine.mem_write(address, data)
        machine.mem_map(_STACK_TOP - 2 * _STACK_BYTES, 2 * _STACK_BYTES)
        machine.reg_write(self._core.stack_pointer, _STACK_TOP)
        # An odd address stays in Thumb mode, and RISC-V ignores that bit.
        machine.reg_write(self._core.return_address, _RETURN | 1)
        return machine


class _CallMeter:
    """Measures the instructions and the stack of each call of one function.

    It counts by basic blocks, as Unicorn's instruction hook misses skipped conditional ones.
    """

    def __init__(self, machine: Any, core: _Core, function: int) -> None:
        self.costs: list[Cost] = []
        self.is_inside = False
        self._machine, self._core, self._function = machine, core, function & ~1
        self._length = cache(self._decode)
        machine.hook_add(unicorn.UC_HOOK_BLOCK, self._on_block)

    def leave(self) -> None:
        stack = self._machine.mem_read(self._stack_floor, _STACK_BYTES)
        self.costs.append(Cost(self._count, len(stack.lstrip(bytes([_PAINT])))))
        self.is_inside = False

    def _enter(self) -> None:
        self._way_back = self._machine.reg_read(self._core.return_address) & ~1
        self._stack_floor = self._machine.reg_read(self._core.stack_pointer) - _STACK_BYTES
        self._machine.mem_write(self._stack_floor, bytes([_PAINT]) * _STACK_BYTES)
        self._count, self.is_inside = 0, True

    def _on_block(self, _machine: Any, address: int, size: int, _data: None) -> None:
        if self.is_inside and address == self._way_back:
            self.leave()
        if not self.is_inside and address == self._function:
            self._enter()
        if self.is_inside:
            self._count += self._length(address, size)

    def _decode(self, address: int, size: int) -> int:
        """The number of instructions in a block."""
        halfwords = np.frombuffer(self._machine.mem_read(address, size), "<u2")
        position = count = 0
        while position < len(halfwords):
            position += 2 if self._core.is_long(halfwords[position]) else 1
            count += 1
        return count
