"""Dovetail: groups, joins, sorts and repartitions more data than fits in memory, on the program's own thread."""

from ._dataset import Dataset, Grouped
from ._engine import Engine, configure, engine, strategy
from ._errors import Error
from ._inlet import Inlet, inlet
from ._job import Job, Rows, Step, step
from ._native import lib as _lib
from ._options import Expr, expr
from ._shuffle import Shuffle, shuffle
from ._sources import from_, generate, lines, load, range, read
from ._stream import Stream
from ._values import Field

version: str = _lib.dt_version().decode()
__version__ = version

__all__ = [
    "Dataset",
    "Engine",
    "Error",
    "Expr",
    "Field",
    "Grouped",
    "Inlet",
    "Job",
    "Rows",
    "Shuffle",
    "Step",
    "Stream",
    "configure",
    "engine",
    "expr",
    "from_",
    "generate",
    "inlet",
    "lines",
    "load",
    "range",
    "read",
    "shuffle",
    "step",
    "strategy",
    "version",
]
