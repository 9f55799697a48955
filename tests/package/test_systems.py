"""The C package for other systems. Linux on aarch64 runs under qemu, and Windows under Wine; macOS is only linked."""

import gzip
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from installed import (
    PACKAGES,
    PREFIX,
    TOTALS,
    TRIPS,
    VERSION,
    WORK,
    assert_runs_main_job,
    heavy,
    needs,
    package,
    shell,
    unpack,
)

WINE = {
    "WINEPREFIX": str(WORK / "wine"),
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree,mshtml=",
    "LC_ALL": "C.UTF-8",
}
MINGW = "x86_64-w64-mingw32-gcc"
SUMS = ("key=city", "expr=sum(fare) as total", "aggregate", "key=total desc", "sort")


def package_for(target):
    package(f"--target {target}")
    return unpack(PACKAGES / f"dovetail-{VERSION}-{target}.tar.gz")


@heavy
class UnixTest(unittest.TestCase):
    def link(self, target, program):
        prefix = package_for(target)
        flags = f'-O2 -target {target} -I"{prefix}/include" -L"{prefix}/lib"'
        shell(f'zig cc {flags} "$EXAMPLES/totals.c" -ldovetail -o {program}')
        return prefix

    def test_macos_links(self):
        self.link("aarch64-macos", "mac")
        self.assertEqual((WORK / "mac").read_bytes()[:8].hex(), "cffaedfe0c000001")  # Mach-O for arm64.

    @needs("qemu-aarch64")
    def test_linux_on_aarch64_runs_the_main_job(self):
        prefix = self.link("aarch64-linux-gnu", "arm")
        assert_runs_main_job(f'qemu-aarch64 -L "$AARCH64" -E LD_LIBRARY_PATH="{prefix}/lib" arm - -')


@heavy
@needs("wine")
@needs(MINGW)
class WindowsTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.prefix = prefix = package_for("x86_64-windows")
        shell(f'{MINGW} "$ROOT/tests/package/job.c" -I"{prefix}/include" -L"{prefix}/lib" -ldovetail -o job.exe')
        shutil.copy(prefix / "bin/dovetail.dll", WORK)
        quiet = {"env": os.environ | WINE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "check": True}
        (WORK / "wine").mkdir()
        subprocess.run(["wineserver", "--persistent"], **quiet)  # That of this WINEPREFIX alone.
        cls.addClassCleanup(subprocess.run, ["wineserver", "--kill"], **quiet)
        subprocess.run(["wine", "wineboot"], **quiet)

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(dir=WORK))
        self.put("trips.csv", TRIPS)

    def put(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, "utf-8")

    def text_of(self, name):
        return (self.folder / name).read_text("utf-8")

    def files(self):
        return sorted(
            path.relative_to(self.folder).as_posix()
            for path in self.folder.rglob("*")
            if path.is_file() and path.name != "job.txt"
        )

    def run_job(self, *lines, given=b"", status=0):
        self.put("job.txt", "\n".join(["memory=8MB", "temp_dir=.", "engine", *lines, "job\n"]))
        command = ["wine", WORK / "job.exe"]
        done = subprocess.run(
            command, cwd=self.folder, env=os.environ | WINE, input=given, capture_output=True, check=False
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout.decode(), done.stderr.decode()

    def test_the_library_exports_the_header(self):
        exports = shell(f'objdump -p "{self.prefix}/bin/dovetail.dll"').stdout.split("[Ordinal/Name Pointer] Table")[1]
        declared = re.findall(r"^DT_API .*?(\w+)\(", (PREFIX / "include/dovetail.h").read_text("utf-8"), re.MULTILINE)
        self.assertEqual(re.findall(r"\] (\w+)", exports.split("\n\n")[0]), sorted(declared))

    def test_pipes_carry_bytes_unchanged(self):
        self.assertEqual(
            self.run_job("path=-", "read", *SUMS, "write=-", given=gzip.compress(TRIPS.encode()))[0], TOTALS
        )

    def test_a_file_with_a_long_unicode_path_is_replaced_by_its_own_totals(self):
        path = "/".join(["東京" * 30] * 5) + "/é.csv"
        self.put(path, TRIPS)
        self.run_job(f"path={path}", "read", *SUMS, f"write={path}")
        self.assertEqual((self.text_of(path), self.files()), (TOTALS, ["trips.csv", path]))

    def test_a_glob_takes_either_slash(self):
        for name in ("in/b.csv", "in/deep/a.csv", "in/.hidden.csv", "in/c.txt"):
            self.put(name, f"name,n\n{name},1\n")
        self.assertEqual(
            self.run_job("path=in\\**/*.csv", "read", "write=-")[0], "name,n\nin/b.csv,1\nin/deep/a.csv,1\n"
        )

    def test_a_sort_spills_and_leaves_no_file(self):
        shuffled = ("count=1500000", "range", "expr=id * 7919 % 1500000 as n", "select")
        status = json.loads(self.run_job(*shuffled, "key=n", "sort", "write=sorted.csv")[1])
        self.assertGreater(status["spill"]["bytes"], 0)
        self.assertTrue(self.text_of("sorted.csv").split() == ["n", *map(str, range(1500000))])
        self.assertEqual(self.files(), ["sorted.csv", "trips.csv"])

    def test_a_failure_names_the_path_and_keeps_the_old_content(self):
        self.assertIn(
            'cannot read "absent.csv": no such file', self.run_job("path=absent.csv", "read", "write=-", status=1)[1]
        )
        self.assertIn("create its folder first", self.run_job("count=1", "range", "write=no/out.csv", status=1)[1])
        self.run_job("count=900000", "range", "expr=id + 9223372036854000000", "select", "write=trips.csv", status=1)
        self.assertEqual((self.text_of("trips.csv"), self.files()), (TRIPS, ["trips.csv"]))

    def test_a_partitioned_folder_replaces_only_our_own(self):
        write = ("path=trips.csv", "read", "partition_by=city", "write=out")
        self.run_job(*write)
        self.put("trips.csv", "city,fare\nInc.,1\nInc,2\n")
        self.run_job(*write)
        written = ["out/.dovetail", "out/city=Inc./part-0.csv", "out/city=Inc/part-0.csv", "trips.csv"]
        self.assertEqual(self.files(), written)
        self.put("out/city=Inc/mine.txt", "")
        self.assertIn('it holds "mine.txt"', self.run_job(*write, status=1)[1])
        self.assertEqual(self.files(), sorted([*written, "out/city=Inc/mine.txt"]))
        self.put("trips.csv", "city,fare\nOslo,1\nOSLO,2\n")
        self.assertIn("letter case", self.run_job(*write, "write=other", status=1)[1])

    def test_the_next_write_removes_the_draft_folder_of_a_killed_one(self):
        endless = ["memory=8MB", "engine", f"count={10**15}", "range", "expr=id % 1000000007 = 0", "filter"]
        self.put("job.txt", "\n".join([*endless, "mode=pipelined", "partition_by=id", "write=out", "job\n"]))
        with subprocess.Popen(["wine", WORK / "job.exe"], cwd=self.folder, env=os.environ | WINE) as killed:
            while not list(self.folder.glob(".dovetail-*/*/.dovetail")):
                self.assertIsNone(killed.poll())
                time.sleep(0.05)
            write = ("path=trips.csv", "read", "partition_by=city", "write=out")
            self.run_job(*write)
            drafts = list(self.folder.glob(".dovetail-*/*"))
            killed.kill()
        self.assertEqual(len(drafts), 1)
        self.run_job(*write)
        self.assertEqual(list(self.folder.glob(".dovetail-*")), [])

    def test_a_checkpoint_outlasts_a_failure(self):
        job = (
            "path=trips.csv",
            "read",
            *SUMS[:3],
            "expr=total + cast(city as int64)",
            "select",
            "checkpoint=saved\\here",
            "write=out.csv",
        )
        self.run_job(*job, status=1)
        self.assertTrue(any(name.startswith("saved/here/") for name in self.files()))
        self.run_job("path=trips.csv", "read", *SUMS, "checkpoint=fresh", "write=out.csv")
        self.assertEqual(self.text_of("out.csv"), TOTALS)
        self.assertFalse(any(name.startswith("fresh/") for name in self.files()))
