-- The cases of tests/outputs, through the command.
local lu = require "luaunit"
local support = require "support"

local FOLDER = support.root .. "/tests/outputs/"
local RUNNER = [[
run_write() { exec dovetail -e 'from { { k = "a", v = 1 } }' -o "$1" ${2:+--set partition_by=$2}; }
run_stall() {
  exec dovetail -o "$1" ${2:+--set partition_by=$2} --mode pipelined \
    -e 'generate(function() io.open("ready", "w"):close(); while true do end end, { schema = "k text, v int64" })'
}]]

local count = 0
for case in (support.read(FOLDER .. "cases.txt") .. "\n== "):gsub("\n== ", "\0"):gmatch("%z(%Z+)") do
  local title, script, expected = case:match("^(.-)\n(.-\n)%-%-\n(.*)$")
  count = count + 1
  local folder = "case" .. count
  _G["test_" .. title:gsub("%W+", "_")] = function()
    local needs = title:match("%((needs .*)%)$") or ""
    local setup = ("mkdir %s; cd %s; source %s"):format(folder, folder, support.quote(FOLDER .. "prelude.sh"))
    local result = support.shell(table.concat({ setup, RUNNER, needs, script }, "\n"))
    lu.skipIf(result.status == 77, "it " .. needs)
    lu.assertEquals(result.out, expected, result.err)
  end
end

support.run()
