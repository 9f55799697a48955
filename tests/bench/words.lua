-- Counts the words of a file in one of three ways: words.lua plain|flat_map|explode INPUT OUTPUT
local method, input, output = ...

local function plain()
  local counts = {}
  for line in io.lines(input) do
    for word in line:gmatch("[^ ]+") do
      counts[word] = (counts[word] or 0) + 1
    end
  end
  local file = assert(io.open(output, "w"))
  file:write("word,n\n")
  for word, n in pairs(counts) do
    file:write(word, ",", n, "\n")
  end
  file:close()
end

local function split(row, emit)
  for word in row.line:gmatch("[^ ]+") do
    emit(word)
  end
end

if method == "plain" then return plain() end
local lines = require("dovetail").lines(input)
local words = method == "flat_map" and lines:flat_map(split, { schema = "word text" })
  or lines:explode("string_split(line, ' ') as word")
words:group_by("word"):agg("count(*) as n"):write(output)
