"""The output of a job on a cluster: a folder with a part from each task, which appears when all are written.

Executors may run as another user, who cannot enter the draft. So they write in a drop folder: one that is open to all,
but has a secret name, inside a folder that only the driver can list. Each attempt at a task writes under a name of its
own, and the driver moves into the draft only what the attempts that Spark accepted have written.
"""

import os
import secrets
import shutil
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ._draft import DraftFolder
from ._errors import Error

COVER_PREFIX = ".dovetail_tasks-"
LINK_TO_DRAFT = "draft"
REMOVAL_TRIES = 5


def ending_of(path: Path, format: str | None) -> str:
    """The parts end as the folder does, so that the same rule gives their format."""
    suffixes = path.suffixes[-2:] if path.suffix.lower() in (".gz", ".zst") else path.suffixes[-1:]
    return "".join(suffixes) or f".{format or 'csv'}"


def set_mode(folder: str | Path, mode: int) -> None:
    """Keeps what the folder passes on to new files, which is its group and its default ACL."""
    with suppress(AttributeError, OSError):
        os.removexattr(folder, "system.posix_acl_access")
    with suppress(OSError):  # Some file systems have no modes.
        os.chmod(folder, mode | os.stat(folder).st_mode & stat.S_ISGID)


@contextmanager
def as_io_error(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as problem:
        raise Error("io_error", f"cannot write {path}: {problem}") from None


# On the executors.


def path_for_attempt(path_for_tasks: str) -> str:
    folder, name = os.path.split(path_for_tasks)
    return os.path.join(folder, f"{secrets.token_hex(8)}-{name}")


def hand_over(output: str) -> None:
    """Lets the driver move the files out of a tree that `partition_by` made."""
    for folder, _, _ in os.walk(output):
        set_mode(folder, 0o777)


# On the driver.


def remove_abandoned_covers(parent: Path) -> None:
    """The core removes the draft of a driver that is surely gone, and its drop folder follows."""
    for cover in parent.glob(COVER_PREFIX + "*"):
        with suppress(OSError):
            if cover.lstat().st_uid == os.geteuid() and (cover / LINK_TO_DRAFT).is_symlink():
                try:
                    (cover / LINK_TO_DRAFT).stat()
                except FileNotFoundError:
                    shutil.rmtree(cover, ignore_errors=True)


class Parts:
    """`remove_as_executor` is for what a task that was killed has left, where the driver may not remove it."""

    def __init__(
        self, path: str | os.PathLike[str], format: str | None, remove_as_executor: Callable[[Path], None]
    ) -> None:
        self._target, self._ending = os.fspath(path), ending_of(Path(path), format)
        self._remove_as_executor = remove_as_executor
        self._cleanup = ExitStack()

    def __enter__(self) -> "Parts":
        with as_io_error(self._target), ExitStack() as cleanup:
            self._draft = DraftFolder(os.path.join(os.getcwd(), self._target))
            cleanup.callback(self._draft.close)
            remove_abandoned_covers(self._draft.parent)
            self._cover = self._draft.parent / f"{COVER_PREFIX}{secrets.token_hex(8)}.tmp"
            self._drop = self._cover / secrets.token_hex(16)
            cleanup.callback(self._remove_cover)
            self._make_drop_folder()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def path_for_tasks(self) -> str:
        return str(self._drop / f"task{self._ending}")

    def publish(self, outputs: Sequence[Path]) -> None:
        """Each task's output is a file or, with `partition_by`, a tree of folders with files `part-0.*`."""
        with as_io_error(self._target):
            for task, output in enumerate(outputs):
                if output.is_dir():
                    for file in list(output.rglob("part-0.*")):
                        if file.is_file():
                            self._move_in(file, task, file.parent.relative_to(output))
                elif output.exists():
                    output.rename(self._draft.path / f"part-{task:05}{self._ending}")
                else:
                    message = "a task wrote it on another file system; use one that all machines share"
                    raise Error("io_error", f"cannot write {self._target}: {message}")
            (self._draft.path / "_SUCCESS").touch()
        self._remove_cover()
        self._draft.commit()

    def _move_in(self, file: Path, task: int, keys: Path) -> None:
        folder = self._draft.path / keys
        folder.mkdir(parents=True, exist_ok=True)
        file.rename(folder / f"part-{task:05}{file.name.removeprefix('part-0')}")

    def _make_drop_folder(self) -> None:
        """It starts out in the draft, so that the parts get the group and the ACL that they would get there."""
        cover = self._draft.path / self._cover.name
        cover.mkdir(0o700)
        try:
            with suppress(OSError):  # Some file systems have no links.
                (cover / LINK_TO_DRAFT).symlink_to(os.path.relpath(self._draft.path, self._cover))
            (cover / self._drop.name).mkdir()
            set_mode(cover / self._drop.name, 0o777)
            set_mode(cover, 0o711)
            cover.rename(self._cover)
        finally:
            shutil.rmtree(cover, ignore_errors=True)

    def _remove_cover(self) -> None:
        """An attempt that Spark has given up on may still be writing in it."""
        for _ in range(REMOVAL_TRIES):
            shutil.rmtree(self._drop, ignore_errors=True)
            if not self._drop.exists():
                shutil.rmtree(self._cover, ignore_errors=True)
                return
            with suppress(Exception):  # The job's own outcome matters more.
                self._remove_as_executor(self._drop)
