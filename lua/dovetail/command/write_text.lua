-- Has the core write a text, which then appears whole or not at all. Its engine is not the script's, so that job is
-- neither monitored nor subject to the flags.
local dt = require "dovetail"

local MEMORY = "16GB" -- Not taken: it only lifts the limit on a line, such as a long trace.

---@param path string
---@param fill fun(put: fun(lines: string))
return function(path, fill)
  if path == "-" then return fill(require("dovetail.show").to_stdout) end
  dt.generate(function(emit)
    fill(function(lines)
      for line in lines:gmatch("(.-)\n") do
        emit(line)
      end
    end)
  end, { schema = "line bytes" }):write(path, { format = "lines", engine = dt.engine { memory = MEMORY } })
end
