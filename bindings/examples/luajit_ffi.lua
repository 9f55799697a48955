-- Drives the shared library from LuaJIT's ffi alone: no C module, and no callback.
--
--     luajit luajit_ffi.lua FOLDER_OF_THE_PACKAGE < text
--
-- It counts words. The job asks for its input through a request, which the loop answers between steps.
local ffi = require "ffi"

---@alias cdata any A pointer or a struct of the ffi.

local prefix = assert(arg[1], "usage: luajit luajit_ffi.lua FOLDER_OF_THE_PACKAGE")

-- The header needs no macros, so without its preprocessor lines it is a cdef.
local file = assert(io.open(prefix .. "/include/dovetail.h"))
local header = file:read("*a"):gsub("#ifdef __cplusplus.-#endif", ""):gsub("\n#[^\n]*", ""):gsub("DT_API ", "")
file:close()
ffi.cdef(header)
local C = ffi.load(prefix .. "/lib/libdovetail." .. (ffi.os == "OSX" and "dylib" or "so"))

local new = ffi.new
local failure = new "dt_error"

---@param status integer
---@return integer status Unless it is a failure, which is raised.
local function check(status)
  if status < 0 then error(ffi.string(failure.message), 0) end
  return status
end

---@param values table<string, string|string[]>
---@return cdata
local function options(values)
  local result = ffi.gc(C.dt_options_new(nil), C.dt_options_free)
  for key, value in pairs(values) do
    for _, text in ipairs(type(value) == "table" and value or { value }) do
      C.dt_options_add_text(result, key, #key, text, #text)
    end
  end
  return result
end

-- Handles may be freed in any order, which suits a garbage collector.
---@param input? cdata
---@param verb string
---@param arguments table<string, string|string[]>
---@return cdata
local function apply(input, verb, arguments)
  local out = new "dt_dataset *[1]"
  check(C.dt_dataset_new(verb, #verb, options(arguments), input, nil, out, failure))
  return ffi.gc(out[0], C.dt_dataset_free)
end

local SCHEMA = "word text"
local words = apply(nil, "host", { handle = "1", schema = SCHEMA })
local counts = apply(words, "aggregate", { key = "word", expr = "count(*) as n" })
local top = apply(apply(counts, "sort", { key = { "n desc", "word" } }), "limit", { count = "10" })

local engine_out, builder_out, job_out = new "dt_engine *[1]", new "dt_builder *[1]", new "dt_job *[1]"
check(C.dt_engine_new(options { memory = "16MB" }, nil, engine_out, failure))
local engine = ffi.gc(engine_out[0], C.dt_engine_free)
check(C.dt_builder_new(engine, SCHEMA, #SCHEMA, builder_out, failure))
local builder = ffi.gc(builder_out[0], C.dt_builder_free)
check(C.dt_job_new(engine, top, nil, job_out, failure))
local job = ffi.gc(job_out[0], C.dt_job_free)

local next_word = coroutine.wrap(function()
  for line in io.lines() do
    for word in line:gmatch "%S+" do
      coroutine.yield(word)
    end
  end
  while true do
    coroutine.yield(nil)
  end
end)

local batch, request, size = new "dt_batch *[1]", new "dt_request", new "size_t[1]"
request.struct_size = ffi.sizeof(request)

---@return cdata? batch None at the end of the input.
local function read_batch()
  local has_rows = false
  for word in next_word do
    has_rows = true
    check(C.dt_builder_set_text(builder, 0, C.DT_TEXT, word, #word, failure))
    if check(C.dt_builder_end_row(builder, failure)) == C.DT_DONE then break end
  end
  if not has_rows then return nil end
  check(C.dt_builder_take(builder, batch, failure))
  return batch[0]
end

---@param rows cdata
local function print_batch(rows)
  for row = 0, C.dt_batch_row_count(rows) - 1 do
    local word = C.dt_batch_text(rows, 0, row, size)
    print(ffi.string(word, size[0]), tonumber(C.dt_batch_int64s(rows, 1)[row]))
  end
end

repeat
  check(C.dt_job_step(job, 2000, nil, failure))
  while C.dt_job_next_request(job, request) == C.DT_OK do
    check(C.dt_job_answer(job, request.id, read_batch(), failure))
  end
  local status = check(C.dt_job_poll(job, batch, failure))
  if status == C.DT_OK then
    print_batch(batch[0])
    C.dt_batch_free(batch[0])
  end
until status == C.DT_DONE
