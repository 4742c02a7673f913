"""One ONNX network, found by name and run on the best provider present."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from greylight.arrays import Array
from greylight.errors import GreylightError
from greylight.files import read_bytes
from greylight.limits import MAX_MODEL_BYTES
from greylight.stopwatch import stage
from greylight.workers import CORES

SHIPPED = Path(__file__).parent / "weights"
_PROVIDERS = ("CUDAExecutionProvider", "DmlExecutionProvider", "CPUExecutionProvider")  # best first
MOST_THREADS = 4  # these networks are too small to feed more


class Port(NamedTuple):
    """An input or an output, as the graph declares it."""

    name: str
    shape: tuple[int | str | None, ...]  # a side that is not a number is free
    type: str  # such as "tensor(float)"


def _find(name: str, folder: str | os.PathLike[str] | None) -> Path:
    """A folder that holds only another of our networks leaves this one as it is shipped."""
    shipped = SHIPPED / f"{name}.onnx"
    if folder is None:
        return shipped
    held = [path.name for path in SHIPPED.glob("*.onnx") if (Path(folder) / path.name).exists()]
    return shipped if held and shipped.name not in held else Path(folder) / shipped.name


class Network:
    """Every way that weights can be wrong becomes a `GreylightError` that names their file."""

    def __init__(
        self, name: str | Path, inputs: Sequence[str] | None,
        folder: str | os.PathLike[str] | None, threads: int = MOST_THREADS, spins: bool = True,
    ) -> None:  # fmt: skip
        """`name` is one of ours, or the `Path` of any file.

        Without `inputs`, call `expect` once the notes have said what they are. Threads that spin
        between layers are quicker on free cores, and waste those that other work wants.
        """
        import onnxruntime

        self.path = name if isinstance(name, Path) else _find(name, folder)
        data = read_bytes(self.path, MAX_MODEL_BYTES)
        self.sha256 = hashlib.sha256(data).hexdigest()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(CORES, threads)
        options.log_severity_level = 4
        # Threads that spun on after a run would take the cores that the rasteriser needs next.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.add_session_config_entry("session.intra_op.allow_spinning", str(int(spins)))
        present = onnxruntime.get_available_providers()
        source = str(name) if isinstance(name, Path) else data  # its weights may lie beside it
        try:
            self._session = onnxruntime.InferenceSession(
                source, options, providers=[name for name in _PROVIDERS if name in present]
            )
        except Exception as error:  # ONNX Runtime's errors share no other base class
            raise self._failed("is not a usable ONNX model", error) from None
        self.notes: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self.takes, self.gives = (
            [Port(item.name, tuple(item.shape or ()), item.type) for item in items]
            for items in (self._session.get_inputs(), self._session.get_outputs())
        )
        self._inputs = [port.name for port in self.takes]
        if inputs is not None:
            self.expect(inputs)

    def expect(self, inputs: Sequence[str]) -> None:
        if self._inputs != (wanted := list(inputs)):
            raise GreylightError(f"{self.path}: takes {self._inputs}, where {wanted} is expected.")

    @stage("network")
    def run(self, *values: Array) -> Array:
        """The first output."""
        try:
            return self._session.run(None, dict(zip(self._inputs, values, strict=True)))[0]
        except Exception as error:
            raise self._failed("failed to run", error) from None

    def answer(self, shape: tuple[int, ...], *values: Array) -> Array:
        """As `run`, but only an output that is finite and of this shape is taken."""
        output = self.run(*values)
        if output.shape != shape:
            raise GreylightError(f"{self.path}: gave an output of shape {output.shape}.")
        if not np.isfinite(output).all():
            raise GreylightError(f"{self.path}: gave values that are not finite.")
        return output

    def _failed(self, what: str, error: Exception) -> GreylightError:
        cause = str(error).rpartition(f"Load model from {self.path} failed:")[2]
        return GreylightError(f"{self.path}: {what}: {' '.join(cause.split())[:160]}")
