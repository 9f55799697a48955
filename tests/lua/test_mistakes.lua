-- Slips that could pass for an answer: each must be an error or a warning that names the cure.
local dt = require "dovetail"
local lu = require "luaunit"
local support = require "support"
local fails, shell = support.fails, support.shell

dt.configure { log = "off" }

local people = dt.from { { name = "Bo", age = 30 }, { name = "Al", age = 20 } }

local function fails_to_count(code, dataset, ...)
  fails(code, function()
    return dataset:count()
  end, ...)
end

local function warnings_of(dataset)
  return table.concat(select(2, dataset:collect()).warnings, "\n")
end

function test_a_second_job_on_a_pipe_is_an_error_and_not_a_short_result()
  for _, code in ipairs {
    [[seq 5 | dovetail -e 'local d = lines("-"); d:count(); return d:count()']],
    [[seq 500000 | dovetail --memory 8MB -e 'lines("-"):schema(); return lines("/dev/stdin"):count()']],
    [[dovetail -e 'local d = lines(arg[1]); d:explain(); return d:count()' <(seq 5)]],
    [[dovetail -e 'range(5)' --format dvt | dovetail -e 'local d = read("-", {format = "dvt"}); d:count(); return d']],
  } do
    local result = shell(code)
    lu.assertEquals({ result.status, result.out }, { 1, "" }, code)
    lu.assertStrContains(result.err, "can be read only once; to use its rows again, cache")
  end
end

function test_what_can_be_read_again_still_is()
  local twice = [[dovetail -e 'local d = lines(arg[1])%s; return d:count() + d:count()']]
  lu.assertEquals(shell("seq 5 | " .. twice:format(":cache()") .. " -").out, "10\n")
  lu.assertEquals(shell("seq 5 > five; " .. twice:format("") .. " - < five").out, "10\n")
  local two_pipes = [[dovetail -e 'lines(arg[1]):count() + lines(arg[2]):count()' <(seq 2) <(seq 3)]]
  lu.assertEquals(shell(two_pipes).out, "5\n")
end

function test_a_constant_is_not_taken_for_a_key()
  for _, dataset in ipairs {
    people:sort("'age' desc"),
    people:sort("2"),
    people:distinct("'name'"),
    people:with("rank() over (partition by 'name' order by age) as place"),
    people:repartition(2, "'name'"),
    people:group_by("1"):agg("count(*) as n"),
    people:group_by("'name'"):map_groups(print),
    people:join(people, { on = "'name'" }),
  } do
    fails_to_count("bad_expression", dataset, "this key is a constant")
  end
  lu.assertEquals(people:group_by("'all' as scope"):agg("sum(age) as n"):collect(), { { scope = "all", n = 50 } })
  lu.assertEquals(dt.from({ { ["1"] = 5 }, { ["1"] = 4 } }):sort("1"):collect()[1], { ["1"] = 4 })
end

function test_rows_that_are_returned_in_place_of_being_emitted_are_not_lost()
  local function returns_rows()
    return { { n = 1 } }
  end
  for _, dataset in ipairs {
    dt.generate(returns_rows),
    people:flat_map(returns_rows),
    people:group_by("name"):map_groups(returns_rows),
    people:cogroup(people, { on = "name" }, returns_rows),
    people:map_partitions(function(rows)
      return rows
    end),
  } do
    fails_to_count("misuse", dataset, "pass each row to emit")
  end
end

function test_a_dataset_is_not_an_empty_list()
  fails("misuse", function()
    return people[1]
  end, "dataset:rows()")
  fails("misuse", function()
    return people()
  end, "dataset:rows()")
end

function test_a_dot_for_a_colon_is_named()
  local job = people:start { collect = true }
  fails("misuse", function()
    return job.step(2)
  end, "job:step(...)")
  fails("misuse", job.progress, "job:progress(...)")
  fails("misuse", dt.inlet().finish, "inlet:finish(...)")
  job:close()
end

function test_a_type_error_says_which_value_made_the_column_text()
  local orders = dt.read(support.file("orders.csv", "id,Amount (EUR)\n1,5\n2,6\n3,7\n4,soon\n"))
  for _, dataset in ipairs { orders:agg('sum("Amount (EUR)")'), orders:filter('"amount (eur)" > 5') } do
    fails_to_count("bad_expression", dataset, "orders.csv, line 5", '"soon"', "null_values")
  end
  fails_to_count("bad_expression", orders:agg("sum(Amount (EUR))"), 'write the column as "Amount (EUR)"')
end

function test_numbers_and_dates_do_not_turn_into_text_without_a_word()
  local european = support.file("eu.csv", "amount;day\n1,5;31/01/2024\n2,25;15/02/2024\n")
  local american = support.file("us.csv", "amount,day\n3.5,01/31/2024\n")
  local both = warnings_of(dt.read { european, american })
  lu.assertStrContains(both, 'us.csv, line 2: column "amount" is text, though its values are numbers')
  lu.assertStrContains(both, 'us.csv, line 2: column "day" is text, though its values are dates')
  local cured = dt.read(european):union(dt.read(american)):agg("sum(amount) as total", "max(day) as last")
  lu.assertEquals(cured:collect(), { { total = 7.25, last = "2024-02-15" } })

  local dates = support.file("dates.csv", "day\n31.01.2024\n15.02.2024\n16.02.2024\n00.00.0000\n")
  lu.assertStrContains(warnings_of(dt.read(dates)), 'line 5: column "day" is text, though mostly dates')
  local numbers = support.file("numbers.jsonl", '{"n":1}\n{"n":2}\n{"n":3}\n{"n":"soon"}\n')
  lu.assertStrContains(warnings_of(dt.read(numbers)), 'line 4: column "n" is text, though mostly numbers')
  lu.assertEquals(warnings_of(dt.read(support.file("zips.csv", "zip,name\n10115,a\n20095,b\n30159,c\n01067,d\n"))), "")
end

function test_a_stray_byte_in_utf8_and_a_cut_character_are_errors_with_their_line()
  for _, count in ipairs { 1, 100000 } do
    local start = "name\n" .. ("café\n"):rep(count)
    local place = ("line %d: "):format(count + 2)
    fails_to_count("bad_data", dt.read(support.file("stray.csv", start .. "caf\xe9\n")), place, "windows-1252")
    fails_to_count("bad_data", dt.read(support.file("cut.csv", start .. "caf\xc3")), place, "cut short")
  end
end

function test_skipped_rows_are_totalled_where_not_all_are_named()
  local path = support.file("skips.csv", "a,b\n" .. ("1,2\n1,2\n1,2,3\n"):rep(9))
  lu.assertStrContains(warnings_of(dt.read(path, { on_error = "skip" })), "9 rows were skipped in all")
end

function test_a_result_too_large_for_a_row_is_not_tried_again()
  local engine = dt.engine { memory = "8MB", log = "off" }
  local ids = dt.range(300000):repartition(2)
  for _, dataset in ipairs { ids:agg("string_agg(id) as s"), ids:select("lpad('', 2000000 + id, 'x') as s") } do
    local job = dataset:start { collect = true, engine = engine }
    fails("bad_data", function()
      job:wait()
    end, "raise")
    lu.assertEquals({ job:status().mode, #job:status().warnings }, { "pipelined", 0 })
  end
end

function test_a_value_for_a_question_mark_outside_a_filter_points_to_expr()
  fails("misuse", function()
    dt.range(1):with("id * ? as twice", 2)
  end, "dt.expr")
end

function test_a_header_that_is_spelled_in_another_way_gets_a_warning()
  local first = support.file("first.csv", "ID,name\n1,a\n")
  local renamed = warnings_of(dt.read { first, support.file("renamed.csv", "name,id\nb,2\n") })
  lu.assertStrContains(renamed, 'renamed.csv has a new column "id", and lacks "ID"')
  lu.assertEquals(warnings_of(dt.read { first, support.file("wider.csv", "name,ID,age\nb,2,3\n"), first }), "")
end

function test_a_file_that_shrinks_under_a_job_is_an_error_and_not_a_short_result()
  for _, rows_read in ipairs { 0, 1000 } do
    local path = support.file("rotated.csv", "n\n" .. ("12345\n"):rep(500000))
    local job = dt.read(path):agg("sum(n) as n"):start { collect = true }
    repeat
      job:step(0)
      local stage = job:status().stages[1]
    until stage and stage.rows_in >= rows_read
    support.file("rotated.csv", "n\n1\n")
    fails("bad_data", function()
      job:wait()
    end, "rotated.csv became shorter")
  end
end

support.run()
