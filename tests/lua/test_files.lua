-- Reading and writing files from Lua.
local dt = require "dovetail"
local json = require "dovetail.json"
local lu = require "luaunit"
local support = require "support"
local fails = support.fails

function test_csv_spectrum_reads_right()
  local folder = "../shared/formats/csv-spectrum"
  local names = support.list(folder .. "/csvs")
  lu.skipIf(#names == 0, folder .. " is absent")
  for _, name in ipairs(names) do
    local expected = json.decode(support.read(folder .. "/json/" .. name:gsub("csv$", "json")))
    local rows = dt.read(folder .. "/csvs/" .. name, { types = { ["*"] = "text" } }):collect()
    lu.assertEquals(rows, expected, name)
  end
end

function test_a_written_file_reads_back_equal()
  local rows = { { n = 1, s = 'a,"b"\nc', x = 0.1 }, { n = 2, s = "" }, { s = "é", x = 1e300 } }
  for _, name in ipairs { "out.csv", "out.tsv", "out.csv.gz" } do
    lu.assertEquals(dt.from(rows):write(support.path(name)).state, "done")
    lu.assertEquals(dt.read(support.path(name)):collect(), rows, name)
  end
  dt.from(rows):limit(1):write(support.path("out.txt"), { format = "jsonl" })
  lu.assertEquals(json.decode(support.read(support.path("out.txt"))), rows[1])
end

function test_lists_globs_and_options_reach_the_reader()
  local first, second = support.file("part-1.csv", "zip;n\n1;NA\n"), support.file("part-2.csv", "zip;n\n2;5\n")
  local settings = { delimiter = ";", null_values = { "NA", "-" }, types = { zip = "text" } }
  local expected = { { zip = "1" }, { zip = "2", n = 5 } }
  lu.assertEquals(dt.read({ first, second }, settings):collect(), expected)
  lu.assertEquals(dt.read(support.path("part-*.csv"), settings):collect(), expected)
  lu.assertEquals(dt.lines(first):collect(), { { line = "zip;n" }, { line = "1;NA" } })
end

function test_a_dvt_file_is_read_under_any_name_and_gzipped()
  local rows, path = { { n = 1, s = "007" }, { n = 2 } }, support.path("rows.bin")
  dt.from(rows):write(path, { format = "dvt" })
  assert(os.execute(("gzip < %s > %s"):format(support.quote(path), support.quote(path .. ".gz"))))
  local twice = dt.read { path .. ".gz", path }
  lu.assertEquals(twice:collect(), { rows[1], rows[2], rows[1], rows[2] })
  lu.assertStrContains(twice:explain(), "(gzip, dvt)")
end

function test_collect_starts_over_for_a_late_float()
  local rows = dt.read(support.file("late.csv", "n,pad\n" .. ("1,xxxxxxxxxxxxxxxxxxxx\n"):rep(100000) .. "0.5,y\n"))
    :collect()
  lu.assertEquals({ #rows, rows[1].n, rows[#rows].n }, { 100001, 1, 0.5 })
end

function test_a_failed_write_keeps_the_old_content()
  local path = support.file("kept.csv", "old\n")
  fails("bad_data", function()
    dt.read(support.file("broken.csv", "a,b\n1,2\n3,4\n5,6,7\n")):write(path)
  end, "broken.csv, line 4")
  lu.assertEquals(support.read(path), "old\n")
end

function test_a_decimal_comma_is_written_in_floats_alone()
  local path, comma = support.path("comma.csv"), { decimal = "," }
  local rows =
    { { s = "a.b", t = "2026-01-31 08:00:00.25", x = 1.234 }, { s = "1,5", x = -2.5e-7 }, { s = "c", x = 3.0 } }
  dt.from(rows):with("t::timestamp as t"):write(path, comma)
  lu.assertEquals(support.read(path), 's;t;x\na.b;2026-01-31 08:00:00.25;1,2340\n"1,5";;-2,5e-07\nc;;3,0\n')
  lu.assertEquals(dt.read(path, comma):collect(), rows)
  dt.from(rows):select("x"):write(path, comma)
  lu.assertEquals(support.column(dt.read(path, comma):collect(), "x"), support.column(rows, "x"))
  for _, other in ipairs { { delimiter = "," }, { format = "jsonl" } } do
    other.decimal = ","
    fails("bad_option", function()
      dt.from(rows):write(path, other)
    end, other.format and "`decimal` is for csv" or "a part of a number")
  end
end

TestLines = {}

function TestLines.test_text_is_written_as_it_is()
  local lines = { 'a,"b"', "", " 12 ", "=é\t", ("long, "):rep(30000), "true" }
  for number = 1, 5000 do
    lines[#lines + 1] = ("x"):rep(number % 40)
  end
  local text = table.concat(lines, "\n") .. "\n"
  local source = dt.lines(support.file("in.log", text))
  source:write(support.path("out.log"), { format = "lines" })
  lu.assertTrue(support.read(support.path("out.log")) == text)
  source:write(support.path("out.log.gz"), { format = "lines" })
  lu.assertEquals(support.shell("gzip -dc out.log.gz | cmp - in.log").status, 0)
end

function TestLines.test_null_is_an_empty_line_and_no_rows_an_empty_file()
  local path = support.path("nulls.txt")
  dt.range(3):select("nullif(cast(id as text), '1') as line"):write(path, { format = "lines" })
  lu.assertEquals(support.read(path), "0\n\n2\n")
  dt.read(support.file("empty.csv", "")):write(path, { format = "lines" })
  lu.assertEquals(support.read(path), "")
end

function TestLines.test_each_key_gets_a_file()
  local rows = dt.from { { k = 1, line = "a" }, { k = 2, line = "b,c" }, { k = 1, line = "d" } }
  rows:write(support.path("by_key"), { format = "lines", partition_by = "k", keep_keys = false })
  lu.assertEquals(support.read(support.path("by_key/k=1/part-0.txt")), "a\nd\n")
  lu.assertEquals(support.read(support.path("by_key/k=2/part-0.txt")), "b,c\n")
end

function TestLines.test_what_is_not_one_line_is_refused()
  local path = support.file("kept.txt", "old\n")
  local function refuses(code, rows, part, settings)
    fails(code, function()
      dt.from(rows):write(path, settings or { format = "lines" })
    end, part)
    lu.assertEquals(support.read(path), "old\n")
  end
  for _, line in ipairs { "a\nb", "a\r", ("x"):rep(100000) .. "\n" } do
    refuses("bad_data", { { line = "fine" }, { line = line } }, "holds a line break")
  end
  refuses("bad_option", { { a = "x", b = "y" } }, "one column of text")
  refuses("bad_option", { { n = 1 } }, "one column of text")
  refuses("bad_option", { { line = "x" } }, "`header` is for csv", { format = "lines", header = true })
end

TestQuotes = {}

function TestQuotes.test_text_that_looks_like_another_type_reads_back_as_text()
  local rows =
    { { n = 1, s = "12", t = "true", u = "2026-01-31", v = "1e5" }, { n = 2, s = "-7", t = "false", v = "NaN" } }
  dt.from(rows):write(support.path("marked.csv"))
  lu.assertEquals(dt.read(support.path("marked.csv")):collect(), rows)
  lu.assertEquals(dt.read(support.path("marked.csv")):schema()[4].type, "text")
end

function TestQuotes.test_a_row_of_nulls_reads_back_and_bare_delimiters_do_not()
  local rows = { { a = "x", n = 1, z = "y" }, {} }
  dt.from(rows):write(support.path("nulls.csv"))
  lu.assertEquals(support.read(support.path("nulls.csv")), 'a,n,z\nx,1,y\n,"",\n')
  lu.assertEquals(dt.read(support.path("nulls.csv")):collect(), rows)
  lu.assertEquals(dt.read(support.file("nulls.csv", "a,n,z\nx,1,y\n,,\n")):collect(), { rows[1] })
end

function TestQuotes.test_quotes_mean_nothing_in_a_file_that_quotes_freely()
  for _, text in ipairs { '"n","s"\n"12","a"\n', 'n,s\n"12","a"\n', 'n,s\n"1,234.5",a\n' } do
    lu.assertEquals(type(dt.read(support.file("quoted.csv", text)):collect()[1].n), "number", text)
  end
end

support.run()
