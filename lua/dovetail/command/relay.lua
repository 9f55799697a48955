-- Shows CSV, TSV or JSON Lines on a terminal. The core writes into a pipe, and the text is escaped on its way out.
local core = require "dovetail.core"

---@param dataset dovetail.Dataset
---@param settings table Of `write`.
---@param monitor dovetail.CommandMonitor
return function(dataset, settings, monitor)
  local read_end, write_end = core.pipe()
  local unfinished = {} -- Only whole lines are escaped, since a piece may end inside a character.

  local function relay()
    for piece in core.read_available, read_end do
      local lines = piece:match("^.*\n")
      unfinished[#unfinished + 1] = lines or piece
      if lines then
        io.stdout:write(core.escape(table.concat(unfinished)))
        unfinished = { piece:sub(#lines + 1) }
      end
    end
  end

  monitor.waiting = relay -- In place of the progress line.
  dataset:write("/dev/fd/" .. write_end, settings)
  relay()
  io.stdout:write(core.escape(table.concat(unfinished)))
end
