"""The examples, built as a user builds them: from the unpacked C package alone."""

import collections
import json
import re
import socket
import subprocess
import time
import unittest

from installed import ENVIRONMENT, ROOT, TRIPS, WARNINGS, WORK, assert_runs_main_job, needs, shell


def build(name):
    shell(f'cc -std=c11 -pedantic -O1 {WARNINGS} "$EXAMPLES/{name}.c" $(pkg-config --cflags --libs dovetail) -o {name}')


def ask_status(path):
    for _ in range(3000):
        with socket.socket(socket.AF_UNIX) as client:
            client.settimeout(60)
            if client.connect_ex(str(path)) == 0:
                return json.loads(client.makefile().read())
        time.sleep(0.01)
    raise AssertionError("the example never listened")


class ExamplesTest(unittest.TestCase):
    def test_the_shortest_program_runs_the_main_job_and_reports_a_failure(self):
        build("totals")
        assert_runs_main_job("./totals - -")
        self.assertIn('cannot read "absent.csv"', shell("./totals absent.csv -", status=1).stderr)

    def test_pkg_config_links_the_static_library(self):
        shell('cc -static "$EXAMPLES/totals.c" $(pkg-config --static --cflags --libs dovetail) -o static')
        assert_runs_main_job("gzip | env -i ./static - -")

    def test_pkg_config_serves_a_path_with_a_space_through_eval(self):
        shell("""
            cp -R "$PREFIX" "my libraries" && export PKG_CONFIG_PATH="$PWD/my libraries/lib/pkgconfig"
            eval "cc $EXAMPLES/totals.c $(pkg-config --cflags --libs dovetail) -o spaced"
            """)
        assert_runs_main_job('LD_LIBRARY_PATH="$PWD/my libraries/lib" ./spaced - -')

    def test_cmake_finds_both_libraries(self):
        shell('cmake -S "$EXAMPLES" -B cmake -DCMAKE_PREFIX_PATH="$PREFIX" && cmake --build cmake')
        assert_runs_main_job("env -i cmake/totals - -")
        self.assertNotIn("libdovetail", shell("readelf -d cmake/shuffle").stdout)

    def test_the_poll_loop_answers_while_its_job_runs(self):
        build("poll_loop")
        numbers = [n * 7919 % 200_000 for n in range(200_000)]
        command = ["./poll_loop", "status.sock", "n desc", "sorted.csv"]
        with subprocess.Popen(command, cwd=WORK, env=ENVIRONMENT, stdin=subprocess.PIPE, text=True) as server:
            self.assertEqual(ask_status(WORK / "status.sock")["state"], "running")
            server.stdin.write("n\n" + "".join(f"{n}\n" for n in numbers))
            server.stdin.flush()
            self.assertEqual(ask_status(WORK / "status.sock")["state"], "running")
        self.assertEqual(server.returncode, 0)
        self.assertTrue((WORK / "sorted.csv").read_text().split() == ["n", *map(str, sorted(numbers, reverse=True))])

    def test_a_hosts_own_allocator_and_storage_see_the_limit_kept(self):
        build("own_host")
        done = shell("./own_host")
        self.assertTrue(done.stdout == "line\n" + "".join(f"sensor reading {n:06}\n" for n in range(1_000_000)))
        peak, left, spilled = map(int, re.findall(r"\d+", done.stderr))
        self.assertTrue(1 << 20 < peak <= 8 << 20, peak)
        self.assertEqual(left, 0)
        self.assertGreater(spilled, 0)

    def test_the_shuffle_alone_brings_each_key_to_one_run(self):
        build("shuffle")
        partitions = re.findall(r"(\d+) keys, sum (\d+)", shell("./shuffle 600000").stdout)
        keys, sums = ([int(figure) for figure in column] for column in zip(*partitions, strict=True))
        self.assertEqual((len(keys), sum(keys), sum(sums)), (4, 50_000, sum(range(600_000))))
        self.assertGreater(min(keys), 12_000)

    @needs("luajit")
    def test_luajit_needs_only_its_ffi(self):
        text = (ROOT / "docs/architecture.md").read_text("utf-8")
        counts = sorted(collections.Counter(text.split()).items(), key=lambda pair: (-pair[1], pair[0]))
        printed = shell('luajit "$EXAMPLES/luajit_ffi.lua" "$PREFIX"', text).stdout
        self.assertEqual(printed, "".join(f"{word}\t{count}\n" for word, count in counts[:10]))

    def test_the_c_of_the_embedding_guide_runs(self):
        guide = (ROOT / "docs/embedding.md").read_text("utf-8")
        programs = re.findall(r"```c\n(.*?)```\n\n```text\n(.*?)```", guide, re.DOTALL)
        self.assertEqual(len(programs), guide.count("```c\n"))
        (WORK / "trips.csv").write_text(TRIPS, "utf-8")
        for source, printed in programs:
            shell(f'cc {WARNINGS} -I"$EXAMPLES" -x c - $(pkg-config --cflags --libs dovetail) -o guide', source)
            self.assertEqual(shell("./guide").stdout, printed)
