"""Time zones against Python's `zoneinfo`, whose `fold=0` resolves a skipped or repeated hour as java.time does."""

import csv
import io
import os
import random
import struct
import tempfile
import unittest
from datetime import datetime, timedelta, timezone
from pathlib import Path
from unittest import mock
from zoneinfo import ZoneInfo

from harness import lua, run_script

SYSTEM_FOLDER = Path(os.environ.get("TZDIR") or "/usr/share/zoneinfo")
ZONES = [
    *["Europe/Berlin", "Europe/London", "Europe/Dublin", "Europe/Moscow", "America/New_York"],
    *["America/Los_Angeles", "America/Sao_Paulo", "America/Santiago", "America/St_Johns", "America/Nuuk"],
    *["America/Havana", "Asia/Kolkata", "Asia/Kathmandu", "Asia/Tehran", "Asia/Gaza"],
    *["Africa/Casablanca", "Africa/Monrovia", "Australia/Lord_Howe", "Pacific/Apia", "Pacific/Chatham"],
    *["Antarctica/Troll", "Etc/GMT+5"],
]
EPOCH = datetime(1970, 1, 1)
END = int((datetime(2101, 1, 1) - EPOCH).total_seconds())
BOTH_WAYS = '"from_utc_timestamp(t, ZONE) as wall", "to_utc_timestamp(t, ZONE) as utc"'


def transitions(zone):
    """Each second from 1970 to 2100 at which the offset changes, with the offsets before and after it."""
    step = 5 * 86400

    def offset(time):
        return int(datetime.fromtimestamp(time, zone).utcoffset().total_seconds())

    before = offset(0)
    for late in range(step, END, step):
        early, after = late - step, offset(late)
        while after != before and late - early > 1:
            middle = (early + late) // 2
            early, late = (middle, late) if offset(middle) == before else (early, middle)
        if after != before:
            yield late, before, after
        before = after


def times_around_transitions(zone):
    edges = [at + shift for at, before, after in transitions(zone) for shift in (0, before, after)]
    edges += [-(2**35), -(2**31), 0, END, 2**37]
    return [EPOCH + timedelta(seconds=edge, microseconds=nudge) for edge in edges for nudge in (-1, 0, 600_000_000)]


def both_ways(time, zone):
    wall = time.replace(tzinfo=timezone.utc).astimezone(zone)
    return wall.replace(tzinfo=None), time - time.replace(tzinfo=zone).utcoffset()


def tzif(version, changes, offsets, rule):
    def block(time_format):
        header = b"TZif" + version + bytes(15) + struct.pack(">6I", 0, 0, 0, len(changes), len(offsets), 4)
        times = b"".join(struct.pack(time_format, at) for at, _ in changes) + bytes(kind for _, kind in changes)
        return header + times + b"".join(struct.pack(">iBB", offset, 0, 0) for offset in offsets) + b"ABC\0"

    return block(">i") if version == b"\0" else block(">i") + block(">q") + f"\n{rule}\n".encode()


class Zones(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_lua(self, source):
        return run_script('local dt = require "dovetail"\n' + source, self.folder)

    def failure(self, zone):
        with self.assertRaises(AssertionError) as caught:
            self.run_lua(f'dt.range(0):select(dt.expr("from_utc_timestamp(to_timestamp(id), ?)", {lua(zone)})):show()')
        return str(caught.exception)

    def install(self, files):
        (self.folder / "zones").mkdir()
        for name, content in files.items():
            (self.folder / "zones" / name).write_bytes(content)
        self.enterContext(mock.patch.dict(os.environ, TZDIR=str(self.folder / "zones")))

    def check(self, zones):
        """In order with each zone as a constant, and shuffled with the zones in a column."""
        rows = [(name, time) for name, zone in zones.items() for time in times_around_transitions(zone)]
        shuffled = random.Random(1).sample(rows, len(rows))
        source = ""
        for file, content in ("ordered", rows), ("shuffled", shuffled):
            (self.folder / f"{file}.csv").write_text("z,t\n" + "".join(f"{name},{time}\n" for name, time in content))
            source += f'local {file} = dt.read("{file}.csv", {{ types = {{ z = "text" }} }}):cache()\n'
        for name in zones:
            calls = BOTH_WAYS.replace("ZONE", f"'{name}'")
            source += f'ordered:filter("z = ?", "{name}"):select({calls}):write("-", {{ header = false }})\n'
        source += f'shuffled:select({BOTH_WAYS.replace("ZONE", "z")}):write("-", {{ header = false }})\n'
        answers = csv.reader(io.StringIO(self.run_lua(source)))
        for (name, time), answer in zip(rows + shuffled, answers, strict=True):
            self.assertEqual(tuple(map(datetime.fromisoformat, answer)), both_ways(time, zones[name]), (name, time))

    def test_the_systems_zones_around_every_transition(self):
        self.check({name: ZoneInfo.from_file(io.BytesIO((SYSTEM_FOLDER / name).read_bytes())) for name in ZONES})

    def test_each_version_of_the_format_and_each_form_of_rule(self):
        files = {
            "First": tzif(b"\0", [(10**8, 1), (10**9, 0)], [3600, -1800], ""),
            "NoRule": tzif(b"2", [(10**8, 1)], [3600, 7200], ""),
            "OnlyRule": tzif(b"2", [], [3600], "CET-1CEST,M3.5.0,M10.5.0/3"),
            "Slim": tzif(b"2", [(1173596400, 1)], [-18000, -14400], "EST5EDT,M3.2.0,M11.1.0"),
            "Julian": tzif(b"2", [], [12600], "<+0330>-3:30<+0430>,J79/24,J263/24"),
            "Far": tzif(b"3", [], [-10800], "<-03>3<-02>,M3.5.0/-2,M10.5.0/100:30:15"),
            "Winter": tzif(b"4", [], [3600], "IST-1GMT0,M10.5.0,M3.5.0/1"),
        }
        self.install(files)
        self.check({name: ZoneInfo.from_file(io.BytesIO(content)) for name, content in files.items()})

    def test_read_takes_timestamps_without_an_offset_to_be_in_its_zone(self):
        zone = ZoneInfo.from_file(io.BytesIO((SYSTEM_FOLDER / "Europe/Berlin").read_bytes()))
        times = [time for time in times_around_transitions(zone) if time.year > 1000]
        folder = self.folder / "in/start=2026-07-01 12%3A00%3A00"
        folder.mkdir(parents=True)
        (folder / "a.csv").write_text("iso,loose,utc\n" + "".join(f"{t},{t:%d %b %Y} {t.time()},{t}Z\n" for t in times))
        printed = self.run_lua('dt.read("in", { timezone = "Europe/Berlin" }):write("-", { header = false })')
        for time, answer in zip(times, csv.reader(io.StringIO(printed)), strict=True):
            utc = both_ways(time, zone)[1]
            self.assertEqual(list(map(datetime.fromisoformat, answer)), [utc, utc, time, datetime(2026, 7, 1, 10)])
        with self.assertRaisesRegex(AssertionError, 'read: timezone: .* did you mean "Europe/Berlin"'):
            self.run_lua('dt.read("in", { timezone = "Berlin" }):count()')

    def test_daylight_time_all_year_as_in_rfc_9636(self):
        self.install({"Always": tzif(b"3", [], [-14400], "EST5EDT,0/0,J365/25")})
        hours = 'dt.range(20000):select("to_timestamp(id * 3600) as t")'
        shifts = "\"from_utc_timestamp(t, 'Always') - t as a\", \"to_utc_timestamp(t, 'Always') - t as b\""
        self.assertEqual(self.run_lua(f'{hours}:select({shifts}):distinct():write("-")'), "a,b\n-04:00:00,04:00:00\n")

    def test_fixed_offsets_need_no_files_and_nanoseconds_stay(self):
        self.install({})
        zones = {"UTC": "12:00", "Z": "12:00", "+05:30": "17:30", "-0800": "04:00", "+2": "14:00", "GMT-1": "11:00"}
        call = "from_utc_timestamp(timestamp_ns '1960-01-01 12:00:00.000000001', z) as t"
        printed = self.run_lua(f'dt.from({lua([{"z": z} for z in zones])}):select("{call}"):write("-")')
        self.assertEqual(printed.splitlines()[1:], [f"1960-01-01 {clock}:00.000000001" for clock in zones.values()])

    def test_an_unknown_zone_suggests_the_nearest(self):
        for wrong in "Europe/Berln", "europe/berlin", "Berlin":
            self.assertIn('did you mean "Europe/Berlin"?', self.failure(wrong))
        for wrong in "PST", "Europe", "+19:00", "+05:60", "", "localtime":
            self.assertIn("give a name such as", self.failure(wrong))
        with self.assertRaisesRegex(AssertionError, 'no time zone "New York"; did you mean "America/New_York"'):
            self.run_lua('dt.from({ { z = "New York" } }):select("to_utc_timestamp(\'2026-01-01\', z)"):show()')

    def test_a_name_stays_in_the_folder(self):
        self.install({})
        (self.folder / "zones/Asia").mkdir()
        (self.folder / "Outside").write_bytes(tzif(b"2", [], [0], "UTC0"))
        for name in "../Outside", "Asia/../../Outside", str(self.folder / "Outside"), "Asia", "Asia\\..\\..\\Outside":
            self.assertIn("there is no time zone", self.failure(name))

    def test_a_damaged_file_is_named(self):
        whole = tzif(b"2", [(5, 0)], [0], "UTC0")
        files = {f"Cut{size}": whole[:size] for size in (0, 43, 60, len(whole) - 8, len(whole) - 1)}
        files["Unordered"] = tzif(b"2", [(5, 0), (4, 0)], [0], "")
        files["NoSuchType"] = tzif(b"2", [(5, 1)], [0], "")
        files["FarOff"] = tzif(b"2", [], [10**6], "")
        files["BadRule"] = tzif(b"2", [], [0], "CET-1CEST,M13.5.0,M10.5.0")
        self.install(files)
        for name in files:
            self.assertIn(f'zones/{name}" is damaged', self.failure(name))

    def test_a_system_without_zones_names_the_cure(self):
        with mock.patch.dict(os.environ, TZDIR=str(self.folder / "missing")):
            self.assertIn("install the package tzdata", self.failure("Europe/Berlin"))
