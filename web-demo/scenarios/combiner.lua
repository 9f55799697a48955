local dt = require "dovetail"

local verse = {
  "it was the best of times",
  "it was the worst of times",
  "it was the age of wisdom",
  "it was the age of foolishness",
}

local line = dt.expr(
  "split_part(?, '|', 1 + id % 4) as line",
  table.concat(verse, "|")
)

return dt.range(40000)
  :select(line)
  :explode("string_split(line, ' ') as word")
  :group_by("word")
  :agg("count(*) as n")
