-- For each word, the documents that have it.
--   dovetail lua/examples/inverted_index.lua [FILE]    with the columns id and text
local dt = require "dovetail"

local SAMPLE = {
  { id = 1, text = "The quick fox" },
  { id = 2, text = "The lazy dog, the lazy fox" },
  { id = 3, text = "A quick dog" },
}

local function postings(document, emit)
  local seen = {}
  for word in (document.text or ""):lower():gmatch("%w+") do
    if not seen[word] then emit { word = word, id = document.id } end
    seen[word] = true
  end
end

return (arg[1] and dt.read(arg[1]) or dt.from(SAMPLE))
  :flat_map(postings)
  :group_by("word")
  :agg("list(id) as documents")
  :sort("word")
