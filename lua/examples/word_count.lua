-- The ten most common words of some text files, or of this script.
--   dovetail lua/examples/word_count.lua [FILE...]
local dt = require "dovetail"

local function split(row, emit)
  for word in row.line:lower():gmatch("%a+") do
    emit(word)
  end
end

return dt.lines(arg[1] and { ... } or arg[0])
  :flat_map(split, { schema = "word text" })
  :group_by("word")
  :agg("count(*) as n")
  :sort("n desc", "word")
  :limit(10)
