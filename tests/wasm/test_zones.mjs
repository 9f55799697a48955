import assert from "node:assert/strict";
import { test } from "node:test";
import { Dovetail } from "./support.mjs";

const dt = await Dovetail.open({ memory: "16MB" });

// A zone and a time; then that time from UTC, and to UTC, as Python's zoneinfo has them.
const CASES = [
  ["Europe/Berlin", "2026-03-29 00:59:59", "2026-03-29 01:59:59", "2026-03-28 23:59:59"],
  ["Europe/Berlin", "2026-03-29 01:00:00", "2026-03-29 03:00:00", "2026-03-29 00:00:00"],
  ["Europe/Berlin", "2026-03-29 02:30:00", "2026-03-29 04:30:00", "2026-03-29 01:30:00"],
  ["Europe/Berlin", "2026-03-29 03:00:00", "2026-03-29 05:00:00", "2026-03-29 01:00:00"],
  ["Europe/Berlin", "2026-10-25 02:59:59", "2026-10-25 03:59:59", "2026-10-25 00:59:59"],
  ["Europe/Berlin", "2026-10-25 03:00:00", "2026-10-25 04:00:00", "2026-10-25 02:00:00"],
  ["Europe/Berlin", "1880-01-01 00:00:00", "1880-01-01 00:53:28", "1879-12-31 23:06:32"],
  ["America/New_York", "2100-03-14 07:00:00", "2100-03-14 03:00:00", "2100-03-14 11:00:00"],
  ["America/New_York", "2100-11-07 01:30:00", "2100-11-06 21:30:00", "2100-11-07 05:30:00"],
  ["Australia/Lord_Howe", "2025-10-05 02:15:00", "2025-10-05 13:15:00", "2025-10-04 15:45:00"],
  ["Pacific/Apia", "2011-12-30 12:00:00", "2011-12-31 02:00:00", "2011-12-30 22:00:00"],
  ["Africa/Monrovia", "1970-01-01 00:00:00", "1969-12-31 23:15:30", "1970-01-01 00:44:30"],
  ["America/Boa_Vista", "2000-10-11 00:00:00", "2000-10-10 21:00:00", "2000-10-11 03:00:00"],
  ["Asia/Kathmandu", "2026-01-01 00:00:00", "2026-01-01 05:45:00", "2025-12-31 18:15:00"],
  ["Europe/London", "2026-01-01 00:00:00", "2026-01-01 00:00:00", "2026-01-01 00:00:00"],
];

test("zones come from Intl, and resolve a skipped or repeated hour as Spark does", async () => {
  const rows = await dt
    .from(CASES.map(([zone, time]) => ({ zone, time })))
    .with(
      "from_utc_timestamp(time::timestamp, zone)::text as wall",
      "to_utc_timestamp(time::timestamp, zone)::text as utc",
    )
    .collect();
  assert.deepEqual(rows.map(Object.values), CASES);
});

test("an unknown zone suggests the nearest", async () => {
  const rows = dt.range(1).select("from_utc_timestamp(to_timestamp(id), 'Europe/Berln')");
  await assert.rejects(rows.collect(), { message: /did you mean "Europe\/Berlin"/ });
});
