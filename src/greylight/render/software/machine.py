"""LLVM IR to machine code for this CPU, kept on disk so that each shader is compiled once."""

import hashlib
import json
import platform
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm

from greylight.errors import GreylightError
from greylight.files import cache_dir, write_bytes
from greylight.render.software.wgsl.code import Code

# With `mustprogress`, LLVM drops the unused loops that tracing for derivatives leaves.
_ATTRIBUTES = (
    "attributes #0 = { nounwind mustprogress "
    '"prefer-vector-width"="512" "min-legal-vector-width"="512" }'
)
_DIGEST_BYTES = 32
_lock = threading.Lock()


def is_able() -> bool:
    """Whether the CPU has vectors of floats and halves: any of the last ten years does."""
    if platform.machine().lower() in ("arm64", "aarch64"):
        return True
    try:
        features = llvm.get_host_cpu_features()
    except RuntimeError:
        return False
    return all(features.get(name) for name in ("avx2", "fma", "f16c"))


@cache
def _cpu() -> tuple[str, str]:
    try:
        return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # as on Apple's, whose name says it all
        return llvm.get_host_cpu_name(), ""


def _machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    reloc = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(*_cpu(), 3, reloc, "jitdefault", jit=True)


@cache
def _edition() -> bytes:
    """All that machine code depends on, besides its shader."""
    sources = sorted(p for p in Path(__file__).parent.rglob("*") if p.suffix in (".py", ".wgsl"))
    parts = [repr((_cpu(), llvm.llvm_version_info, llvm.get_process_triple())).encode()]
    return hashlib.sha256(b"".join(parts + [path.read_bytes() for path in sources])).digest()


def _compiled(functions: list[Code]) -> bytes:
    declarations = sorted(set().union(*(code.declarations for code in functions)))
    module = llvm.parse_assembly("\n".join([*map(str, functions), *declarations, _ATTRIBUTES]))
    machine = _machine()
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_unrolling = False
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    return bytes(machine.emit_object(module))


class Program:
    """Compiled functions, which can be called for as long as this lives."""

    def __init__(self, key: str, write: Callable[[], tuple[list[Code], list[int]]]) -> None:
        """`write` gives the functions that `key` stands for, and a note to keep with them."""
        name = hashlib.sha256(_edition() + key.encode()).hexdigest()[:32]
        path, stored = cache_dir() / "shaders" / f"{name}.bin", b""
        with suppress(OSError):
            stored = path.read_bytes()
        digest, body = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        with _lock:
            if digest != hashlib.sha256(body).digest():
                functions, note = write()
                sizes = sorted({pair for code in functions for pair in code.least_bytes.items()})
                body = json.dumps([note, sizes]).encode() + b"\n" + _compiled(functions)
                with suppress(GreylightError):  # without a cache, it is only compiled again
                    write_bytes(path, hashlib.sha256(body).digest() + body)
            heading, machine_code = body.split(b"\n", 1)
            self.note, self._least_bytes = json.loads(heading)
            self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
            self._engine.add_object_file(llvm.ObjectFileRef.from_data(machine_code))
            self._engine.finalize_object()

    def check(self, sizes: list[int]) -> None:
        """That each buffer of a draw's, by column, holds what the shader takes it to."""
        for column, least in self._least_bytes:
            if sizes[column] < least:
                raise ValueError(
                    f"A buffer of {sizes[column]} bytes is bound where {least} are read."
                )

    def address(self, function: str) -> int:
        """0 if there is none of that name."""
        return int(self._engine.get_function_address(function))
