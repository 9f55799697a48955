-- Three reports on an nginx log in the combined format, with $request_time at the end of each line.
--   dovetail lua/examples/access_log.lua [sessions|latency|countries] [LOG] [NETWORKS]
-- NETWORKS has the columns first, last and country, as in 10.0.0.0,10.0.0.255,NO.
local dt = require "dovetail"

local SAMPLE_LOG = {
  { line = '10.0.0.7 - - [29/Mar/2026:00:50:00 +0000] "GET /items/17 HTTP/1.1" 200 512 "-" "curl/8" 0.120' },
  { line = '10.0.0.7 - - [29/Mar/2026:00:55:00 +0000] "GET /items/9?ref=a HTTP/1.1" 200 80 "-" "curl/8" 0.020' },
  { line = '10.0.1.9 - ann [29/Mar/2026:01:10:00 +0000] "POST /pay HTTP/2.0" 502 0 "-" "Mozilla/5.0" 2.500' },
  { line = '10.0.0.7 - - [29/Mar/2026:01:40:00 +0000] "GET /items/17 HTTP/1.1" 304 0 "-" "curl/8" 0.004' },
  { line = '192.0.2.1 - - [29/Mar/2026:01:45:00 +0000] "GET / HTTP/1.1" 200 99 "-" "-" 0.001' },
}
local SAMPLE_NETWORKS = {
  { first = "10.0.0.0", last = "10.0.0.255", country = "NO" },
  { first = "10.0.1.0", last = "10.0.3.255", country = "IT" },
}
local LINE =
  [=[^(?<ip>\S+) \S+ \S+ \[(?<at>[^]]+)\] "\S+ (?<path>[^ ?"]+)[^"]*" (?<status>\d+) .* (?<seconds>[\d.]+)$]=]

local log = arg[2] and dt.read(arg[2], { format = "lines" }) or dt.from(SAMPLE_LOG)
local networks = arg[3] and dt.read(arg[3]) or dt.from(SAMPLE_NETWORKS)
local requests = log
  :extract("line", LINE, { types = { status = "int64", seconds = "decimal(9, 3)" }, on_error = "skip" })
  :with("strptime(at, '%d/%b/%Y:%H:%M:%S %z') as at", [[regexp_replace(path, '/\d+\b', '/:id', 'g') as route]])

local reports = {
  sessions = requests
    :session("at", { gap = "30 minutes", by = "ip" })
    :group_by("ip", "session_start", "session_end")
    :agg("count(*) as requests")
    :sort("ip", "session_start"),
  latency = requests
    :group_by("route", "hour(from_utc_timestamp(at, 'Europe/Berlin')) as berlin_hour")
    :agg("count(*) as requests", "quantile_disc(seconds, 0.95) as p95")
    :sort("route", "berlin_hour"),
  countries = requests
    :select("try_ip_to_int(ip) as address", "status")
    :join(networks:select("ip_to_int(first) as low", "ip_to_int(last) as high", "country"), {
      where = "left.address between right.low and right.high",
      how = "left",
    })
    :group_by("coalesce(country, 'unknown') as country")
    :agg("count(*) as requests", "count_if(status >= 500) as failures")
    :sort("requests desc", "country"),
}
return reports[arg[1] or "latency"] or error("the reports are sessions, latency and countries", 0)
