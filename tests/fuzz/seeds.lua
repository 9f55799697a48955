-- Writes first inputs for the fuzz targets into FOLDER/TARGET/, from the engine's own output and from the docs.
-- usage: dovetail tests/fuzz/seeds.lua FOLDER
local dt = require "dovetail"
local folder, count = arg[1], 0

local function new_path(target)
  count = count + 1
  return ("%s/%s/seed-%d"):format(folder, target, count)
end

local function seed(target, text)
  local file = assert(io.open(new_path(target), "wb"))
  file:write(text)
  file:close()
end

local rows = dt.range(40):with(
  "id / 4 as f",
  "id % 2 = 0 as b",
  "case when id % 3 = 0 then 'a \"long\", long text ' || id end as s",
  "'k' || id % 2 as k",
  "date '2026-01-31' as d",
  "to_timestamp(id) as t",
  "string_split('a b', ' ') as j"
)
rows:write(new_path("csv"), { format = "csv" })
rows:write(new_path("csv"), { format = "tsv" })
seed("csv", "Title\r\n\r\na;b\r\n1,5;31.01.2026\r\n")
seed("csv", "\xff\xfea\0,\0b\0\n\0001\0,\0\xe9\0\n\0")
rows:limit(3):write(new_path("stream"), { format = "csv" })
rows:limit(3):write(new_path("stream"), { format = "jsonl" })
rows:write(new_path("json"), { format = "jsonl" })
seed("json", '[{"a": 1, "b": {"c": [null, "\\u00e9"]}}, {"a": 1.5e3}]')
for _, compression in ipairs { "none", "light", "zlib" } do
  for _, target in ipairs { "dvt", "stream" } do
    rows:repartition(2, "id"):write(new_path(target), { format = "dvt", compression = compression })
  end
end

local zone_header = "TZif2" .. ("\0"):rep(15) .. (">I4I4I4I4I4I4"):pack(0, 0, 0, 1, 2, 1)
local zone_types = (">Bi4xxi4xxx"):pack(1, 3208, 3600)
seed(
  "zone",
  zone_header
    .. "\0\0\0\9"
    .. zone_types
    .. zone_header
    .. (">i8"):pack(9)
    .. zone_types
    .. "\nCET-1CEST,M3.5.0,J300/3\n"
)

local input = dt.read("in.csv")
seed("plan", input:filter("k > ?", 0):group_by("s"):agg("sum(f) as x"):sort("x desc"):limit(2):plan())
seed("plan", input:join(input:repartition(3, "k"), { on = "k", how = "full" }):distinct("s"):union(input):plan())
seed("options", "delimiter=,\nheader=true\nskip=0\ndecimal=.\ndate_format=%Y-%m-%d\nnull_values=abc\nencoding=utf-8\n")
seed("options", "on_error=skip\nfilename=true\n\nmode=staged\nbatch_size=1\nformat=tsv\npartition_by=s\ntrace=on\n")

for _, text in ipairs {
  "list_sort(list_distinct([k, 2, null] || [3])[-2:], 'desc')[1]",
  "{'a': [f], b: map {s: j}}.b[s].a[2] * 1.5 + k",
  "j::struct(a decimal(4,1)[]).a < [1, f] or j::json in ('a', 1, '[]')",
  "array_to_string(map_keys(map(string_split(s, ','), [d])), s) || hash([t], j::json)",
  "sum(j::json.a[1]) + len(list(distinct {d: d, j: j::json})) + len(max([f]))",
} do
  seed("expression", text)
  seed("expression", text .. (" "):rep(-#text % 4)) -- A length that 4 divides goes to `agg`.
end

local page = assert(io.open("docs/expressions.md")):read("a")
  .. assert(io.open("docs/aggregates.md")):read("a")
  .. assert(io.open("docs/nested.md")):read("a")
for text in page:gmatch("`([^`\n]+)`") do
  seed("expression", (text:gsub("%f[%w]x%f[%W]", "f"):gsub("%f[%w][an]%f[%W]", "k")))
end
