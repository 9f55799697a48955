-- Files that earlier releases wrote stay readable. tests/stored has one for each version of each format, and they are
-- never made again. Saved plans are opened in test_plans.lua.
local dt = require "dovetail"
local lu = require "luaunit"
local support = require "support"

local function stored(name)
  return support.root .. "/tests/stored/" .. name
end

-- The rows that each file was written from, with twenty to a partition.
local function expected_row(id)
  return {
    id = id,
    even = id % 2 == 0,
    wide = id * 30000000000000000 - 1,
    price = id % 5 ~= 0 and id / 4 or nil,
    ratio = 1 / (id + 3),
    day = ("2026-01-%02d"):format(id % 28 + 1),
    moment = ("2026-01-31 08:00:%02d"):format(id % 60),
    city = ({ "Oslo, Norway", "São Paulo, Brazil" })[id % 2 + 1],
    note = id % 3 ~= 0 and "note number " .. id or nil,
    raw = "b" .. id,
    words = { "a", tostring(id) },
  }
end

local COLUMNS = "id int64, even bool, wide int64, price float64, ratio float64, day date, moment timestamp, "
  .. "city text, note text, raw bytes, words json, nothing null"

TestStored = {}

for _, compression in ipairs { "none", "light", "zlib" } do
  TestStored["test_dvt_version_1_opens_with_compression_" .. compression] = function()
    local dataset = dt.read(stored("rows-v1-" .. compression .. ".dvt"))
    lu.assertStrContains(dataset:explain(), "columns: " .. COLUMNS)
    local rows = dataset:sort("id"):collect()
    lu.assertEquals(#rows, 60)
    for position, row in ipairs(rows) do
      local expected = expected_row(position - 1)
      if not math.type then expected.wide = row.wide end -- LuaJIT's numbers cannot hold it.
      lu.assertEquals(row, expected)
    end
  end
end

function TestStored.test_dvt_version_2_opens_with_every_type()
  local dataset = dt.read(stored "rows-v2.dvt")
  lu.assertStrContains(
    dataset:explain(),
    "columns: id int64, price decimal(9,2), large decimal(38,4), clock time, instant timestamp_ns, span interval, "
      .. "sizes list(int64), item struct(sku text, cost decimal(9,2)), stock map(text, date)"
  )
  local spelled = {}
  for position, column in ipairs(dataset:schema()) do
    spelled[position] = ("%s::text as %s"):format(column.name, column.name)
  end
  local rows = dataset:sort("id"):select((table.unpack or unpack)(spelled)):collect()
  lu.assertEquals(#rows, 60)
  for position, row in ipairs(rows) do
    local id = position - 1
    local price = ("%d.%02d"):format(math.floor(id / 4), id % 4 * 25)
    lu.assertEquals(row, {
      id = tostring(id),
      price = id % 5 ~= 0 and price or nil,
      large = ("-%d%s.0001"):format(id + 1, ("0"):rep(id % 32)),
      clock = ("08:%02d:00.5"):format(id),
      instant = ("2026-01-31 08:00:%02d.000000001"):format(id),
      span = ("2 months 00:%02d:30"):format(id),
      sizes = ("[%d,null,-1000000]"):format(id),
      item = ('{"sku":"item number %d","cost":%s}'):format(id, price),
      stock = ('{"k%d":"2026-01-%02d"}'):format(id, id % 28 + 1),
    })
  end
end

function TestStored.test_the_index_of_version_1_finds_a_partition()
  local rows = dt.read(stored "rows-v1-light.dvt", { partition = 1 }):agg("min(id) as low", "max(id) as high"):collect()
  lu.assertEquals(rows, { { low = 20, high = 39 } })
end

function TestStored.test_a_newer_dvt_is_refused_by_its_version()
  local FILE_VERSION, FIRST_BLOCK_VERSION = 9, 20
  local bytes, path = support.read(stored "rows-v1-light.dvt"), os.tmpname()
  for _, position in ipairs { FILE_VERSION, FIRST_BLOCK_VERSION } do
    local file = assert(io.open(path, "wb"))
    file:write(bytes:sub(1, position - 1), "\9", bytes:sub(position + 1))
    file:close()
    local ok, failure = pcall(function()
      return dt.read(path, { format = "dvt" }):count()
    end)
    lu.assertFalse(ok)
    lu.assertStrContains(failure.message, "version 9, and this build reads")
    lu.assertStrContains(failure.message, path)
  end
  os.remove(path)
end

os.exit(lu.LuaUnit.run())
