"""Builds the wheel and the source archive with a C compiler and zlib alone, so installing needs no other package.
zstd and Brotli are used if they are there.

It is pip's build backend (PEP 517). As a script it takes a folder for the wheel, and a libdovetail.a to link in place
of compiling the core.
"""

import base64
import hashlib
import io
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BINDING = ROOT / "bindings/python"
REPORT = ROOT / "report"
FIND_CODECS = "scripts/find_codecs.sh"
IS_MACOS = sys.platform == "darwin"

# Contraction into fused multiply-adds would make float results differ between CPUs.
COMPILER_FLAGS = ["-std=c11", "-O3", "-DNDEBUG", "-fPIC", "-fvisibility=hidden", "-ffp-contract=off"]
METADATA = """\
Metadata-Version: 2.1
Name: dovetail-engine
Version: {version}
Summary: Groups, joins and sorts more data than fits in memory, on one borrowed thread
License: MIT
Classifier: Typing :: Typed
Requires-Python: >=3.10
Provides-Extra: spark
Requires-Dist: pyspark>=4; extra == "spark"
Description-Content-Type: text/markdown

{description}"""


def read_version() -> str:
    found = re.search(r'dt_version\(void\) \{ return "([^"]+)"', (ROOT / "core/job/engine.c").read_text("utf-8"))
    assert found
    return found[1]


def make_metadata() -> bytes:
    return METADATA.format(version=read_version(), description=(ROOT / "docs/python.md").read_text("utf-8")).encode()


def words_of(variable: str, default: str = "") -> list[str]:
    return shlex.split(os.environ.get(variable, default))


def find_codecs() -> list[str]:
    command = ["sh", FIND_CODECS, *words_of("CC", "cc"), *words_of("CFLAGS"), *words_of("LDFLAGS")]
    return subprocess.run(command, check=False, cwd=ROOT, stdout=subprocess.PIPE, text=True).stdout.split()


def run_compiler(*arguments: str | Path, flags_variable: str) -> None:
    command = [*words_of("CC", "cc"), *arguments, *words_of(flags_variable)]
    try:
        subprocess.run(command, check=True, cwd=ROOT)
    except (OSError, subprocess.CalledProcessError) as problem:
        sys.exit(f"cannot build Dovetail, which needs a C compiler and zlib (on Debian: gcc zlib1g-dev): {problem}")


def build_library(archive: Path | None) -> bytes:
    sources = [*BINDING.glob("*.c"), *([] if archive else sorted(ROOT.glob("core/**/*.c")))]
    codecs = find_codecs()
    with tempfile.TemporaryDirectory() as folder:

        def compile_one(source: Path) -> Path:
            output = Path(folder, f"{source.parent.name}-{source.stem}.o")
            flags = [*COMPILER_FLAGS, "-Icore", "-Icore/include", *(flag for flag in codecs if flag.startswith("-D"))]
            run_compiler(*flags, "-c", source.relative_to(ROOT), "-o", output, flags_variable="CFLAGS")
            return output

        with ThreadPoolExecutor(int(os.environ.get("DOVETAIL_JOBS") or os.cpu_count() or 1)) as pool:
            inputs: list[str | Path] = list(pool.map(compile_one, sources))
        if archive:
            whole = ["-Wl,--whole-archive", str(archive), "-Wl,--no-whole-archive"]
            inputs += ["-force_load", archive] if IS_MACOS else whole
        # The interpreter supplies Python's own symbols, and no other copy of Dovetail in it may supply ours.
        kind = ["-bundle", "-undefined", "dynamic_lookup"] if IS_MACOS else ["-shared", "-s", "-Wl,-Bsymbolic"]
        library = Path(folder, "libdovetail.so")
        run_compiler(*kind, *inputs, *codecs, "-lz", "-lm", "-o", library, flags_variable="LDFLAGS")
        return library.read_bytes()


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def write_wheel(folder: Path, archive: Path | None) -> str:
    name = f"dovetail_engine-{read_version()}"
    tag = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
    modules = sorted(path for path in (BINDING / "dovetail").rglob("*") if path.suffix in (".py", ".typed"))
    files = {path.relative_to(BINDING).as_posix(): path.read_bytes() for path in modules}
    files |= {f"dovetail/report/{path.name}": path.read_bytes() for path in sorted(REPORT.iterdir())}
    files["dovetail/libdovetail.so"] = build_library(archive)
    info = f"{name}.dist-info"
    files[f"{info}/LICENSE"] = (ROOT / "LICENSE").read_bytes()
    files[f"{info}/METADATA"] = make_metadata()
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: dovetail\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    record = "".join(record_line(*entry) for entry in files.items()) + f"{info}/RECORD,,\n"
    files[f"{info}/RECORD"] = record.encode()

    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-{tag}.whl", "w") as wheel:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return f"{name}-{tag}.whl"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    return write_wheel(Path(wheel_directory), None)


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name = f"dovetail_engine-{read_version()}"
    paths = [ROOT / each for each in ("pyproject.toml", "LICENSE", "docs/python.md", FIND_CODECS)] + list(
        REPORT.iterdir()
    )
    paths += [path for path in (*ROOT.glob("core/**/*.[ch]"), *BINDING.rglob("*")) if "__pycache__" not in path.parts]
    with tarfile.open(Path(sdist_directory, f"{name}.tar.gz"), "w:gz") as archive:
        for path in sorted(filter(Path.is_file, paths)):
            archive.add(path, f"{name}/{path.relative_to(ROOT).as_posix()}")
        metadata, entry = make_metadata(), tarfile.TarInfo(f"{name}/PKG-INFO")
        entry.size = len(metadata)
        archive.addfile(entry, io.BytesIO(metadata))
    return f"{name}.tar.gz"


if __name__ == "__main__":
    write_wheel(Path(sys.argv[1]), Path(sys.argv[2]).resolve())
