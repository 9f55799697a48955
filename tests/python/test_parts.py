"""The folder that a job on a cluster writes: what it replaces, who may read it, and what is left beside it."""

import os
import shutil
import signal
import stat
import struct
import subprocess
import sys
from pathlib import Path

import dovetail as dt
import stand_in_spark
from support import Case, column

SPARK = stand_in_spark.Context()
ROWS = dt.range(4).with_("id % 2 as k")
WAYS = ({}, {"partition_by": "k"})
ACCESS_ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"


def acl_for_one_reader(user):
    """As Linux stores it: entries for the owner, a user, the group, the mask and everyone else."""
    entries = ((1, 7, -1), (2, 5, user), (4, 0, -1), (16, 5, -1), (32, 0, -1))
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def permissions(path):
    acls = {name: os.getxattr(path, name) for name in os.listxattr(path) if name in (ACCESS_ACL, DEFAULT_ACL)}
    return path.stat().st_mode, path.stat().st_gid, acls


class FindWhatOthersCanList:
    found = None

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, _row):
        type(self).found = [each.stat().st_mode & 0o066 for each in self.folder.iterdir()]
        return True


def interrupt(_row):
    raise KeyboardInterrupt


class Parts(Case):
    def setUp(self):
        super().setUp()
        self.out = self.folder / "out"

    def test_only_a_folder_of_ours_is_replaced(self):
        ROWS.run_on(SPARK).write(self.out, partition_by="k", format="jsonl")
        self.assertEqual(sorted(column(dt.read(self.out / "k=*/part-*.jsonl"))), [0, 1, 2, 3])
        dt.range(3).run_on(SPARK).write(self.out)
        self.assertEqual(sorted(os.listdir(self.out)), [".dovetail", "_SUCCESS", "part-00000.csv", "part-00001.csv"])
        mine = self.file("out/part-time.txt", "mine")
        sparks = self.folder / "sparks"
        sparks.mkdir()
        for name in ("_SUCCESS", "part-00000.csv"):
            (sparks / name).touch()
        for path in (self.out, mine, sparks):
            with self.fails("io_error", "choose a"):
                dt.range(1).run_on(SPARK).write(path)
        self.assertEqual((mine.read_text(), column(dt.read(self.out / "part-0*"))), ("mine", [0, 1, 2]))
        self.assertEqual(sorted(os.listdir(self.folder)), ["out", "sparks"])

    def test_a_glob_of_all_its_files_gives_the_rows(self):
        for name in ("out.csv", "out.jsonl", "out.csv.gz"):
            dt.range(3).run_on(SPARK).write(self.folder / name)
            self.assertEqual((self.folder / name / "_SUCCESS").read_bytes(), b"")
            self.assertEqual(dt.read(self.folder / name / "*").collect(), [{"id": 0}, {"id": 1}, {"id": 2}])

    def test_a_private_folder_stays_private_during_the_job_too(self):
        self.out.mkdir(0o700)
        for options in WAYS:
            ROWS.filter(FindWhatOthersCanList(self.folder)).run_on(SPARK).write(self.out, **options)
            self.assertEqual(set(FindWhatOthersCanList.found), {0})
            self.assertEqual(stat.S_IMODE(self.out.stat().st_mode), 0o700)

    def test_permissions_are_those_of_a_local_write(self):
        group = 54321 if os.geteuid() == 0 else os.getgid()
        for shared in ("parent", "target"):
            here, there = (self.folder / f"{shared}-{where}/out" for where in ("here", "there"))
            for out in (here, there):
                folder = out if shared == "target" else out.parent
                folder.mkdir(parents=True)
                os.chown(folder, -1, group)
                folder.chmod(0o2750)
                for name in (ACCESS_ACL, DEFAULT_ACL):
                    os.setxattr(folder, name, acl_for_one_reader(12345))
            for options in WAYS:
                with self.subTest(shared, **options):
                    ROWS.write(here, partition_by="k")
                    ROWS.run_on(SPARK).write(there, **options)
                    part = next(there.rglob("part-*"))
                    self.assertEqual(permissions(there), permissions(here))
                    self.assertEqual(permissions(part), permissions(here / "k=0/part-0.csv"))
                    if options:
                        self.assertEqual(permissions(part.parent), permissions(here / "k=0"))
                    if shared == "parent" and not options:
                        self.assertEqual((part.stat().st_gid, os.listxattr(part).count(ACCESS_ACL)), (group, 1))

    def test_a_link_stays_a_link_and_names_the_format(self):
        link = self.folder / "link.jsonl"
        link.symlink_to("out")
        for count in (1, 2):  # It dangles at first.
            dt.range(count).run_on(SPARK).write(link)
            self.assertEqual((link.readlink(), dt.read(self.out / "part-*.jsonl").count()), (Path("out"), count))

    def test_ctrl_c_leaves_the_old_folder_and_nothing_else(self):
        ROWS.run_on(SPARK).write(self.out)
        for options in WAYS:
            with self.assertRaises(KeyboardInterrupt):
                ROWS.filter(interrupt).run_on(SPARK).write(self.out, **options)
            self.assertEqual((os.listdir(self.folder), dt.read(self.out / "part-*").count()), (["out"], 4))

    def test_the_parts_of_a_killed_driver_go_once_its_draft_has(self):
        code = f"""import os, sys, dovetail as dt
sys.path.append({str(Path(__file__).parent)!r})
import stand_in_spark
def die(row):
    return row["id"] < 3 or os.kill(os.getpid(), 9)
dt.range(4).filter(die).run_on(stand_in_spark.Context()).write("killed")"""
        self.assertEqual(subprocess.run([sys.executable, "-c", code], cwd=self.folder).returncode, -signal.SIGKILL)
        ROWS.run_on(SPARK).write(self.out)
        self.assertEqual(len(list(self.folder.glob(".dovetail_tasks-*/*/*.csv"))), 1)
        for draft in self.folder.glob(".dovetail-*"):
            shutil.rmtree(draft)
        ROWS.run_on(SPARK).write(self.out)
        self.assertEqual(os.listdir(self.folder), ["out"])
