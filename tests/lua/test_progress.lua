-- What `progress` says, against how far the script can see that the job has come.
local dt = require "dovetail"
local lu = require "luaunit"
local support = require "support"

local ROWS = 40000

---Runs a job, and returns its progress when `has_come_far` first holds.
local function progress_when(dataset, has_come_far)
  local job, seen = dataset:start { write = support.path("out.csv") }, nil
  while not job:step(0) do
    seen = seen or has_come_far(job) and job:progress()
  end
  job:result()
  return seen
end

function test_it_claims_nothing_while_a_source_may_go_on_for_ever()
  local made
  local endless = dt.generate(function(emit)
    for id = 1, ROWS do
      made = id
      emit(id)
    end
  end, { schema = "id int64" })
  for _, dataset in ipairs { endless, endless:join(dt.range(ROWS), { on = "id" }) } do
    made = 0
    local progress = progress_when(dataset, function()
      return made > ROWS / 2
    end)
    lu.assertEquals(progress, 0)
  end
  local once_it_has_ended = progress_when(endless:sort("-id"), function(job)
    local stage = job:status().stages[1]
    return stage and stage.rows_out > ROWS / 2
  end)
  lu.assertAlmostEquals(once_it_has_ended, 0.7, 0.2)
end

function test_a_list_has_a_length()
  local list = {}
  for id = 1, ROWS do
    list[id] = { id = id }
  end
  local progress = progress_when(dt.from(list), function(job)
    local stage = job:status().stages[1]
    return stage and stage.rows_in > ROWS / 2
  end)
  lu.assertAlmostEquals(progress, 0.5, 0.1)
end

function test_it_follows_a_function_which_is_most_of_the_work()
  local called = 0
  local function count(row)
    called = called + 1
    return row
  end
  local function count_groups(_, rows)
    for row in rows do
      count(row)
    end
  end
  local ids = dt.range(ROWS)
  for _, dataset in ipairs {
    ids:map(count):sort("-id"),
    ids:map(count, { schema = "*" }):sort("-id"),
    ids:group_by("id % 100 as k"):map_groups(count_groups, { schema = "n int64" }),
  } do
    called = 0
    local progress = progress_when(dataset, function()
      return called > ROWS / 2
    end)
    lu.assertAlmostEquals(progress, 0.5, 0.15)
  end
end

---Whether the job's last stage has given more than so many rows.
local function has_given(rows)
  return function(job)
    local stages = job:status().stages
    return #stages > 0 and stages[#stages].rows_out > rows
  end
end

function test_a_limit_is_the_end_of_its_input()
  local endless = dt.generate(function(emit)
    for id = 1, math.huge do
      emit(id)
    end
  end, { schema = "id int64" })
  local ids = dt.range(1000 * ROWS)
  for _, input in ipairs { ids, ids:filter("id % 3 = 0"), endless } do
    lu.assertAlmostEquals(progress_when(input:limit(4 * ROWS), has_given(2 * ROWS)), 0.5, 0.1)
  end
  local out_of_reach = dt.range(4 * ROWS):limit(1000 * ROWS)
  lu.assertAlmostEquals(progress_when(out_of_reach, has_given(2 * ROWS)), 0.5, 0.1)
end

function test_it_moves_before_a_function_has_shown_its_columns()
  local is_called
  local groups = dt.range(10 * ROWS):group_by("id % 2 as k"):map_groups(function(key, _, emit)
    is_called = true
    emit(key)
  end)
  local progress = progress_when(groups, function()
    return is_called
  end)
  lu.assertAlmostEquals(progress, 0.25, 0.2)
end

function test_a_cross_join_goes_by_its_pairs()
  local pairs_of_ids = dt.range(1000):join(dt.range(200), { how = "cross" })
  lu.assertAlmostEquals(progress_when(pairs_of_ids, has_given(1000 * 200 / 2)), 0.5, 0.1)
end

support.run()
