"""The output of a job on a cluster: a folder with a part from each task, which appears when all are written."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ._errors import Error

MARKER, MARKER_TEXT = "_SUCCESS", b"Written by Dovetail, which may replace this folder.\n"


def ending_of(path: Path, format: str | None) -> str:
    """The parts end as the folder does, so that the same rule gives their format."""
    suffixes = path.suffixes[-2:] if path.suffix.lower() == ".gz" else path.suffixes[-1:]
    return "".join(suffixes) or f".{format or 'csv'}"


def check_replaceable(path: Path) -> None:
    if not path.exists() or path.is_dir() and not any(path.iterdir()):
        return
    marker = path / MARKER
    files = (name for _, _, names in os.walk(path) for name in names if name != MARKER)
    if not (marker.is_file() and marker.read_bytes() == MARKER_TEXT and all(n.startswith("part-") for n in files)):
        raise Error(
            "io_error",
            f"cannot write {path}: on a cluster the output is a folder of parts, and only one that was written that "
            "way is replaced; remove it, or choose another path",
        )


@contextmanager
def as_io_error(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as problem:
        raise Error("io_error", f"cannot write {path}: {problem}") from None


@contextmanager
def draft_beside(path: Path) -> Iterator[Path]:
    with as_io_error(path):
        check_replaceable(path)
        draft = Path(tempfile.mkdtemp(".tmp", ".dovetail-", path.parent))
        draft.chmod(path.parent.stat().st_mode)  # Executors may run as another user.
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def publish(draft: Path, outputs: Sequence[Path], ending: str, path: Path) -> None:
    """Each task's output is a file or, with `partition_by`, a tree of folders with one file in each leaf."""
    new, old = draft / "new", draft / "old"
    with as_io_error(path):
        new.mkdir()
        for task, output in enumerate(outputs):
            if not output.exists():
                message = (
                    f"cannot write {path}: a task wrote it on another file system; use one that all machines share"
                )
                raise Error("io_error", message)
            for file in list(output.rglob("part-0.*")) if output.is_dir() else [output]:
                folder = new / file.parent.relative_to(output) if file != output else new
                folder.mkdir(parents=True, exist_ok=True)
                file.rename(folder / f"part-{task:05}{ending}")
        (new / MARKER).write_bytes(MARKER_TEXT)
        check_replaceable(path)
        if path.exists():
            path.rename(old)
        try:
            new.rename(path)
        except BaseException:
            if old.exists():
                old.rename(path)
            raise
