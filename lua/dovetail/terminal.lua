-- What the terminal behind a descriptor can show.
local core = require "dovetail.core"

local terminal = { STDOUT = 1, STDERR = 2 }

---@param descriptor integer
---@return integer? columns Nothing when it is not a terminal.
function terminal.width(descriptor)
  local width = core.terminal_width(descriptor)
  if width ~= 0 then return width end
  return math.floor(tonumber(os.getenv("COLUMNS") or "") or 80)
end

---@param descriptor integer
---@return boolean
function terminal.takes_color(descriptor)
  return terminal.width(descriptor) ~= nil and os.getenv("TERM") ~= "dumb" and (os.getenv("NO_COLOR") or "") == ""
end

return terminal
