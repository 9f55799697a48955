-- The one shape of failure: an object that is raised.
local core = require "dovetail.core"

---@class dovetail.Error
---@field code string Such as "bad_option", "bad_expression", "bad_data", "io_error", "cancelled" or "host_error".
---@field message string
---@field value any What the script's own function raised, or gave to `inlet:fail`.
---@field traceback string? Where that function was.
local Error = {}

function Error:__tostring()
  return self.message
end

function Error.__concat(left, right)
  return tostring(left) .. tostring(right)
end

local errors = {}

---@param code string
---@param message string
---@return dovetail.Error
function errors.new(code, message)
  return setmetatable({ code = code, message = message }, Error)
end

---@param value any
---@return boolean
function errors.is(value)
  return getmetatable(value) == Error
end

---Wraps what the script's own code raised. One of our own errors stays as it is.
---@param value any
---@param traceback? string
---@return dovetail.Error
function errors.wrap(value, traceback)
  local failure = errors.is(value) and value
  if not failure then
    local is_bare_table = type(value) == "table" and not getmetatable(value)
    failure = errors.new("host_error", tostring(is_bare_table and value.message or value))
    failure.value = value
  end
  failure.traceback = failure.traceback or traceback
  return failure
end

---Whether it is how the stand-alone interpreters deliver Ctrl-C.
---@param failure dovetail.Error
---@return boolean
function errors.is_interrupt(failure)
  return type(failure.value) == "string" and failure.value:find("interrupted!$") ~= nil
end

---@param format string
---@param ... any
function errors.misuse(format, ...)
  error(errors.new("misuse", format:format(...)))
end

---Raises unless `holds`.
---@param holds any
---@param owner string The function that was called.
---@param wanted string
---@param given any
function errors.expect(holds, owner, wanted, given)
  if holds then return end
  errors.misuse("%s takes %s, not %s", owner, wanted, given == nil and "nil" or "a " .. type(given))
end

---Raises unless a method was called on one of its own kind.
---@param holds any
---@param kind string Such as "job".
---@param name string
function errors.expect_self(holds, kind, name)
  if not holds then errors.misuse("%s is a method: write %s:%s(...), with a colon", name, kind, name) end
end

core.lend("new_error", errors.new)

return errors
