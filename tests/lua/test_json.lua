-- JSON as Lua's tables. The expected values follow RFC 8259.
local dt = require "dovetail"
local lu = require "luaunit"
local support = require "support"

local function decode(text)
  return dt.range(1):select(dt.expr("cast(? as json) as value", text)):collect()[1].value
end

function test_every_kind_of_value_is_decoded()
  local text = [[ {"a" : [1, -2.5e3, true, false, null, [], {}], "b\n": "\"\\\/\u00e9\ud834\udd1e,:]", "": ""} ]]
  lu.assertEquals(
    decode(text),
    { a = { 1, -2500, true, false, dt.null, {}, {} }, ["b\n"] = '"\\/é𝄞,:]', [""] = "" }
  )
end

function test_a_long_or_deep_value_is_decoded_whole()
  lu.assertEquals(decode('["' .. ("\\t"):rep(5000) .. '", 7]'), { ("\t"):rep(5000), 7 })
  local value = decode(("["):rep(1000) .. "7" .. ("]"):rep(1000))
  for _ = 1, 1000 do
    value = value[1]
  end
  lu.assertEquals(value, 7)
end

function test_empty_arrays_and_long_integers_go_back_as_they_came()
  local text = '{"a":[],"b":{},"c":[123456789012345678901234567890,9007199254740993]}'
  local value = decode(text)
  lu.assertEquals(value.c[1], "123456789012345678901234567890")
  lu.assertEquals(dt.from({ { value = value } }):select("cast(value as text) as text"):collect()[1].text, text)
end

support.run()
