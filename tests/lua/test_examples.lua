-- Runs the examples on generated files or their own samples, and checks their answers against plain Lua's or by hand.
local dt = require "dovetail"
local lu = require "luaunit"
local support = require "support"

local function run(example, input)
  local script = support.quote(("%s/lua/examples/%s.lua"):format(support.root, example))
  local result = support.shell(("dovetail --memory 8MB %s %s -o answer.jsonl"):format(script, support.quote(input)))
  lu.assertEquals(result.status, 0, result.err)
  return (dt.read(support.path("answer.jsonl")):collect())
end

local function file_of(name, rows)
  dt.from(rows):write(support.path(name))
  return support.path(name)
end

local state = 1
local function roll(limit)
  state = state * 48271 % 2147483647
  return state % limit + 1
end

local function sentence()
  local words = {}
  for i = 1, roll(8) do
    words[i] = string.char(96 + roll(roll(26)), 96 + roll(3))
  end
  return words
end

local function sorted(rows, ...)
  local keys = { ... }
  table.sort(rows, function(a, b)
    for _, key in ipairs(keys) do
      local name = key:match("%w+")
      if a[name] ~= b[name] then return (a[name] < b[name]) ~= (key:sub(1, 1) == "-") end
    end
    return false
  end)
  return rows
end

local function values_of(map)
  local list = {}
  for _, value in pairs(map) do
    list[#list + 1] = value
  end
  return list
end

function test_word_count()
  local lines, counts = {}, {}
  for i = 1, 3000 do
    local words = sentence()
    lines[i] = table.concat(words, i % 2 == 0 and ", " or " "):upper()
    for _, word in ipairs(words) do
      counts[word] = { word = word, n = (counts[word] and counts[word].n or 0) + 1 }
    end
  end
  local expected = sorted(values_of(counts), "-n", "word")
  for i = #expected, 11, -1 do
    expected[i] = nil
  end
  lu.assertEquals(run("word_count", support.file("text.txt", table.concat(lines, "\n\n"))), expected)
end

function test_sessions()
  local clicks, expected = {}, {}
  for user = 1, 9 do
    local second = 0
    for _ = 1, 50 do
      second = second + 1800 + roll(5000)
      local session =
        { user = "u" .. user, start = os.date("!%Y-%m-%d %H:%M:%S", second), seconds = 0, clicks = roll(6) }
      for click = 1, session.clicks do
        local gap = click == 1 and 0 or 600 * roll(3)
        second, session.seconds = second + gap, session.seconds + gap
        table.insert(clicks, roll(#clicks + 1), { user = session.user, time = os.date("!%Y-%m-%d %H:%M:%S", second) })
      end
      expected[#expected + 1] = session
    end
  end
  lu.assertEquals(run("sessions", file_of("clicks.csv", clicks)), expected)
end

function test_inverted_index()
  local documents, index = {}, {}
  for id = 1, 1500 do
    local words = sentence()
    documents[id] = { id = id, text = table.concat(words, " ") }
    for _, word in ipairs(words) do
      index[word] = index[word] or { word = word, documents = {} }
      local ids = index[word].documents
      if ids[#ids] ~= id then ids[#ids + 1] = id end
    end
  end
  lu.assertEquals(run("inverted_index", file_of("documents.jsonl", documents)), sorted(values_of(index), "word"))
end

function test_pagerank()
  local PAGES, LINKING_PAGES = 40, 35
  local edges, targets, ranks = {}, {}, {}
  for page = 1, PAGES do
    targets[page], ranks[page] = {}, 1 / PAGES
    for target = 1, page <= LINKING_PAGES and PAGES or 0 do
      if target == page + 5 or roll(target) == 1 then
        table.insert(targets[page], target)
        table.insert(edges, { source = page, target = target })
      end
    end
  end
  for _ = 1, 20 do
    local next_ranks = {}
    for page = 1, PAGES do
      next_ranks[page] = 0.15 / PAGES
    end
    for page, list in ipairs(targets) do
      local count = #list > 0 and #list or PAGES
      for i = 1, count do
        next_ranks[list[i] or i] = next_ranks[list[i] or i] + 0.85 * ranks[page] / count
      end
    end
    ranks = next_ranks
  end
  local answer = run("pagerank", file_of("edges.csv", edges))
  lu.assertEquals(#answer, PAGES)
  for _, row in ipairs(answer) do
    lu.assertAlmostEquals(row.rank, ranks[row.page], 0.00006)
  end
end

function test_deduplicate()
  local records, merged = {}, {}
  for i = 1, 3000 do
    local id, field = roll(700), "field" .. roll(4)
    records[i] = { id = id, [field] = "value " .. i }
    merged[id] = merged[id] or { id = id }
    merged[id][field] = records[i][field]
  end
  lu.assertEquals(run("deduplicate", file_of("records.jsonl", records)), sorted(values_of(merged), "id"))
end

function test_top_three()
  local trips, expected, places = { { id = 0, city = "lonely", fare = 1 } }, {}, {}
  for id = 1, 3000 do
    trips[id + 1] = { id = id, city = "city " .. roll(12), fare = roll(200) }
  end
  local path = file_of("trips.csv", trips)
  for _, trip in ipairs(sorted(trips, "city", "-fare", "id")) do
    trip.place = (places[trip.city] or 0) + 1
    places[trip.city] = trip.place
    if trip.place <= 3 then expected[#expected + 1] = trip end
  end
  lu.assertEquals(run("top_three", path), expected)
end

local function printed(example, words)
  local script = support.quote(("%s/lua/examples/%s.lua"):format(support.root, example))
  local result = support.shell(("dovetail --memory 8MB %s %s"):format(script, words or ""))
  lu.assertEquals(result.status, 0, result.err)
  return result.out
end

function test_access_log()
  lu.assertEquals(
    printed("access_log", "sessions"),
    [[
ip,session_start,session_end,requests
"10.0.0.7",2026-03-29 00:50:00,2026-03-29 00:55:00,2
"10.0.0.7",2026-03-29 01:40:00,2026-03-29 01:40:00,1
"10.0.1.9",2026-03-29 01:10:00,2026-03-29 01:10:00,1
"192.0.2.1",2026-03-29 01:45:00,2026-03-29 01:45:00,1
]]
  )
  -- Berlin's clocks skip the hour 2 on that day.
  lu.assertEquals(
    printed("access_log"),
    [[
route,berlin_hour,requests,p95
/,3,1,0.001
/items/:id,1,2,0.120
/items/:id,3,1,0.004
/pay,3,1,2.500
]]
  )
  lu.assertEquals(printed("access_log", "countries"), "country,requests,failures\nNO,3,0\nIT,1,1\nunknown,1,0\n")
  local line = '%s - - [01/Jul/2026:12:00:00 +0200] "GET / HTTP/1.1" 500 1 "-" "a b" 0.5\n'
  support.file("access.log", line:format("1.2.3.4") .. "noise\n" .. line:format("2001:db8::1"))
  support.file("networks.csv", "first,last,country\n1.2.3.4,1.2.3.4,AU\n")
  local report = printed("access_log", "countries access.log networks.csv")
  lu.assertEquals(report, "country,requests,failures\nAU,1,1\nunknown,1,1\n")
end

function test_reconcile()
  lu.assertEquals(
    printed("reconcile"),
    'customer,"2026-01","2026-02"\n(no invoice),,-25.00\nAcme,0.00,310.50\nBirk,0.01,\n'
  )
  local function money(cents)
    return ("%d.%02d"):format(math.floor(cents / 100), cents % 100)
  end
  local bank, invoices, open = { "booked,reference,amount" }, { "invoice,customer,issued,total" }, { 0, 0, 0 }
  for number = 1, 3000 do
    local month, first, second, rest = roll(3), roll(99999), roll(99999), roll(3) - 1
    invoices[number + 1] = ("INV-%d,Acme,2026-0%d-10,%s"):format(number, month, money(first + second + rest))
    table.insert(
      bank,
      ("2026-04-01,inv %d,%s\n2026-05-01,for INV-%d,%s"):format(number, money(first), number, money(second))
    )
    open[month] = open[month] + rest
  end
  support.file("bank.csv", table.concat(bank, "\n"))
  support.file("invoices.csv", table.concat(invoices, "\n"))
  local expected = ('customer,"2026-01","2026-02","2026-03"\nAcme,%s,%s,%s\n'):format(
    money(open[1]),
    money(open[2]),
    money(open[3])
  )
  lu.assertEquals(printed("reconcile", "bank.csv invoices.csv"), expected)
end

support.run()
