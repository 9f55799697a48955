"""`repartition` into .dvt files, and `partition_by` into folders, checked by Python and DuckDB."""

import csv
import gzip
import os
import resource
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path
from urllib.parse import unquote

import duckdb
from harness import DOVETAIL, lua, run_script


def spark_partition(key, count):
    def rotated(bits, by):
        return (bits << by | bits >> (32 - by)) % 2**32

    h = 42
    for word in struct.unpack("<II", struct.pack("<q", key)):
        h = (rotated(h ^ rotated(word * 0xCC9E2D51 % 2**32, 15) * 0x1B873593 % 2**32, 13) * 5 + 0xE6546B64) % 2**32
    h ^= 8
    h = (h ^ h >> 16) * 0x85EBCA6B % 2**32
    h = (h ^ h >> 13) * 0xC2B2AE35 % 2**32
    return struct.unpack("<i", struct.pack("<I", h ^ h >> 16))[0] % count


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_lua(self, source, *arguments):
        return run_script('local dt = require "dovetail"\n' + source, self.folder, *arguments)

    def assert_fails(self, source, message):
        with self.assertRaisesRegex(AssertionError, message):
            self.run_lua(source)

    def tree(self):
        paths = (path for path in self.folder.rglob("*") if path.name != "script.lua")
        return {str(path.relative_to(self.folder)): path.is_file() and path.read_bytes() for path in paths}


class DvtFiles(InFolder):
    def test_each_partition_holds_the_rows_that_spark_puts_there(self):
        expected = [f"{p} {k}" for p in range(7) for k in range(3000) if spark_partition(k, 7) == p]
        for options in ({}, {"mode": "pipelined"}, {"reduce_tasks": 3}, {"mode": "pipelined", "reduce_tasks": 3}):
            with self.subTest(options):
                printed = self.run_lua(f"""
                    dt.range(3000):repartition(7, "id"):with("id * 2 as twice"):write("a.dvt", {lua(options)})
                    for p = 0, 7 do
                      for row in dt.read("a.dvt", {{partition = p}}):rows() do print(p .. " " .. row.twice // 2) end
                    end""")
                self.assertEqual(printed.splitlines(), expected)

    def test_a_pipe_carries_the_same_bytes(self):
        def command(*arguments, given=b""):
            return subprocess.run([DOVETAIL, *arguments], input=given, capture_output=True, check=True).stdout

        written = command("-e", 'range(5000):repartition(3):write("-", {format = "dvt"}) and nil')
        total = command("-e", 'read("-", {format = "dvt", partition = 1}):agg("sum(id) as s")', given=written)
        self.assertEqual(total.split(), [b"s", str(sum(range(1, 5000, 3))).encode()])


class PartitionBy(InFolder):
    def test_duckdb_finds_each_row_under_its_keys(self):
        self.run_lua("""dt.range(5000):with("id % 3 as a", "nullif(id % 5, 0) as b")
                          :write("out", {partition_by = {"a", "b"}, keep_keys = false})""")
        files = str(self.folder / "out/*/*/*.csv")
        rows = duckdb.execute("select id, a, b::int from read_csv(?, hive_partitioning = 1) order by id", [files])
        self.assertEqual(rows.fetchall(), [(i, i % 3, i % 5 or None) for i in range(5000)])
        self.assertEqual((self.folder / "out/a=1/b=2/part-0.csv").read_text().split()[:3], ["id", "7", "22"])

    def test_no_value_leaves_the_folder_or_meets_another(self):
        values = ["../up", "/root", "..", ".", "a/b", "a%2Fb", "a\\b", "a=b", "é \n\0", "NULL"]
        values.append("__HIVE_DEFAULT_PARTITION__")
        rows = [{"n": n, "../k": value} for n, value in enumerate([*values, None])]
        self.run_lua(f'dt.from({lua(rows)}):write("out", {{partition_by = "../k", keep_keys = false}})')
        self.assertEqual(sorted(os.listdir(self.folder)), ["out", "script.lua"])
        found = {}
        for file in (self.folder / "out").glob("*/*"):
            key, value = file.parent.name.split("=")
            self.assertEqual(unquote(key), "../k")
            found[int(file.read_text().split()[1])] = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        self.assertEqual(found, dict(enumerate([*values, None])))

    def test_an_empty_key_lies_with_null_and_only_if_the_files_tell_them_apart(self):
        rows = [{"a": a, "b": b} for a in ("", "x", None) for b in ("", "x", None)]
        source = f"dt.from({lua([{'n': n, **row} for n, row in enumerate(rows)])})"
        self.run_lua(f"""local status = {source}:write("out", {{partition_by = {{"a", "b"}}, format = "jsonl"}})
                         assert(status.warnings[1]:find('empty values of column "a"'))""")
        files = str(self.folder / "out/*/*/*.jsonl")
        for uses_folders, wanted in ((False, lambda value: value), (True, lambda value: value or None)):
            query = f"select a, b from read_json(?, hive_partitioning = {uses_folders}) order by n"
            found = duckdb.execute(query, [files]).fetchall()
            self.assertEqual(found, [(wanted(row["a"]), wanted(row["b"])) for row in rows])
        self.assert_fails(
            f'{source}:write("bare", {{partition_by = "b", keep_keys = false}})', '"b" has an empty value'
        )

    def test_many_keys_need_few_handles(self):
        job = 'range(6000):with("id % 600 as k"):write("out.tsv.gz", {partition_by = "k"}) and nil'
        for _ in range(2):
            subprocess.run(
                [DOVETAIL, "--memory", "8MB", "-e", job],
                cwd=self.folder,
                check=True,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16)),
            )
        self.assertEqual(os.listdir(self.folder), ["out.tsv.gz"])
        for k in range(600):
            with gzip.open(self.folder / f"out.tsv.gz/k={k}/part-0.tsv.gz", "rt") as file:
                rows = list(csv.reader(file, delimiter="\t"))
            self.assertEqual(rows, [["id", "k"], *([str(i), str(k)] for i in range(k, 6000, 600))])

    def test_new_content_replaces_all_of_the_old(self):
        (self.folder / "out").mkdir(mode=0o750)
        (self.folder / "link").symlink_to("out")
        self.run_lua("""dt.range(3):write("out/", {partition_by = "id"})
                        dt.read("out/*/*.csv"):filter("id = 1"):write("link", {partition_by = "id", format = "dvt"})
                        assert(dt.read("out/*/*.dvt"):collect()[1].id == 1)""")
        self.assertEqual(sorted(self.tree()), ["link", "out", "out/.dovetail", "out/id=1", "out/id=1/part-0.dvt"])
        self.assertEqual((self.folder / "out").stat().st_mode & 0o777, 0o750)
        self.run_lua('dt.range(0):write("out", {partition_by = "id"})')
        self.assertEqual(sorted(self.tree()), ["link", "out", "out/.dovetail"])

    def test_a_failure_leaves_the_old_content(self):
        self.run_lua('dt.range(3):write("out", {partition_by = "id"})')
        before = self.tree()
        rows = [{"k": "a"}, {"k": "z" * 300}]
        self.assert_fails(f'dt.from({lua(rows)}):write("out", {{partition_by = "k"}})', "more than 255 bytes")
        self.assert_fails('dt.range(3):write("out", {partition_by = "idd"})', 'partition_by.*did you mean "id"')
        self.assertEqual(self.tree(), before)

    def test_what_dovetail_did_not_write_is_never_deleted(self):
        self.run_lua('for _, p in ipairs {"added", "linked"} do dt.range(3):write(p, {partition_by = "id"}) end')
        (self.folder / "theirs/id=1").mkdir(parents=True)
        for path in ("theirs/id=1/part-0.csv", "added/id=2/notes.txt", "file"):
            (self.folder / path).write_text("precious")
        (self.folder / "linked/id=7").symlink_to("../theirs/id=1")
        before = self.tree()
        refusals = {"theirs": "did not write it", "added": "notes.txt", "linked": "id=7", "file": "a file has that"}
        for path, message in {**refusals, ".": "name a folder inside", "no/out": "create its folder"}.items():
            self.assert_fails(f'dt.range(1):write({lua(path)}, {{partition_by = "id"}})', message)
        self.assertEqual(self.tree(), before)


if __name__ == "__main__":
    unittest.main()
