"""A folder that the core builds out of sight and then puts in a path's place.

So the rules for what may be replaced, and for the permissions that the new folder gets, are those of `partition_by`.
"""

import ctypes
import os
import secrets
from functools import partial
from pathlib import Path

from ._engine import Engine
from ._errors import Error
from ._native import DONE, Handle, Storage, call, lib, sized


class DraftFolder:
    """Fill the folder at `path`, and commit. Closing removes one that was not committed."""

    def __init__(self, target: str) -> None:
        engine = Engine()
        self._storage = storage = lib.dt_engine_storage(engine._handle).contents
        self._handle = Handle(partial(close_folder, storage), inputs=engine)
        call(storage.open_folder, storage.context, *sized(target), self._handle.pointer)
        self.parent = Path(target).resolve().parent
        try:
            self.path = self._find(target)
        except BaseException:
            self.close()
            raise

    def commit(self) -> None:
        while call(self._storage.commit_folder, self._storage.context, self._handle) != DONE:
            pass

    def close(self) -> None:
        self._handle.free()

    def _find(self, target: str) -> Path:
        """A storage does not tell where its draft is, so this looks for a file that it has the storage make there."""
        name, file = f"part-00000.{secrets.token_hex(8)}", ctypes.c_void_p()
        call(self._storage.open_in_folder, self._storage.context, self._handle, *sized(name), file)
        self._storage.close(self._storage.context, file)
        for hidden in self.parent.glob(".dovetail-*"):
            for folder, _, names in os.walk(hidden):
                if name in names:
                    Path(folder, name).unlink()
                    return Path(folder)
        raise Error("io_error", f"cannot write {target}: its folder may not be listed; choose another path")


def close_folder(storage: Storage, folder: ctypes.c_void_p) -> None:
    if folder:
        storage.close_folder(storage.context, folder)
