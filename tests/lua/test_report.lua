-- `--report` and `--trace`. Node runs the page's own script, with a document that only keeps what it is given.
local dt = require "dovetail"
local json = require "dovetail.json"
local lu = require "luaunit"
local support = require "support"
local shell = support.shell

local DOCUMENT = [[
import { readFileSync } from "node:fs";
const document = { body: {}, getElementById: () => ({ textContent: readFileSync("job.json", "utf8") }) };
]]

local function drawn(page)
  lu.skipIf(shell("node --version").status ~= 0, "Node is not installed")
  support.file("job.json", page:match('<script type="application/json" id="job">(.-)</script>'))
  local script = page:match('<script type="module">(.-)</script>')
  support.file("page.mjs", DOCUMENT .. script .. "\nconsole.log(document.body.innerHTML);")
  local result = shell("node page.mjs")
  lu.assertEquals({ result.status, result.err }, { 0, "" })
  for _, slip in ipairs { "NaN", "undefined", "Infinity", "[object" } do
    lu.assertNotStrContains(result.out, slip)
  end
  return (result.out:gsub("%s+", " "))
end

local function report_of(code, flags)
  local result = shell(("dovetail -e %s --report report.html %s"):format(support.quote(code), flags or ""))
  return support.read(support.path("report.html")), result
end

local function count(text, pattern)
  return select(2, text:gsub(pattern, ""))
end

function test_the_page_shows_the_stages_the_timeline_the_partitions_and_the_reason()
  local code = 'range(1000000):with("least(id, 900000) as k"):repartition(200, "k"):sort("id desc")'
  local page = report_of(code, "--memory 8MB -o out.csv --status status.json")
  local status = json.decode(support.read(support.path("status.json")))
  local body = drawn(page)
  lu.assertStrContains(body, "<strong>staged</strong>, because the plan writes output.")
  lu.assertEquals(count(body, 'class="stage '), #status.stages)
  lu.assertEquals(count(body, 'class="edge file"'), #status.exchanges)
  lu.assertEquals(count(body, "<rect "), 200)
  lu.assertEquals(count(body, "bar skewed"), 1)
  for _, part in ipairs { "is-running", "is-spilling", "Memory in use", "Spilled so far", "hash of k" } do
    lu.assertStrContains(body, part)
  end
end

function test_the_page_needs_no_other_file()
  local page = report_of("range(3)")
  for _, reference in ipairs { "src=", "href=", "url(", "import ", "://" } do
    lu.assertNotStrContains(page, reference)
  end
end

function test_ten_thousand_partitions_keep_their_one_skewed_bar()
  local body = drawn((report_of('range(200000):with("least(id, 190000) as k"):repartition(10000, "k"):count()')))
  lu.assertTrue(count(body, "<rect ") <= 500)
  lu.assertEquals(count(body, "bar skewed faint"), 1)
  lu.assertStrContains(body, "A bar is the mean of 40 partitions")
end

function test_an_exchange_with_two_readers_has_an_edge_to_each()
  local code = 'local a = range(99):distinct(); return a:repartition(2, "id"):union(a:repartition(3, "id"))'
  local body = drawn((report_of(code, "--status status.json")))
  local status = json.decode(support.read(support.path("status.json")))
  lu.assertEquals(count(body, 'class="edge '), #status.exchanges + 1)
end

function test_a_failed_job_has_a_trace_and_a_report_where_its_text_stays_text()
  local name = [[</script><!--<marquee title='x'>&amp;]]
  support.file("<marquee>.csv", name .. ",b\nx,1\n")
  local code = ('read("<marquee>.csv", {delimiter = ","}):with(%q)'):format(('cast("%s" as int64) as n'):format(name))
  local page, result = report_of(code, "--trace trace.json")
  lu.assertEquals(result.status, 1)
  lu.assertTrue(#json.decode(support.read(support.path("trace.json"))).traceEvents > 3)
  lu.assertEquals({ count(page, "</script"), count(page, "<!%-%-"), count(page, "<marquee") }, { 2, 0, 0 })
  local body = drawn(page)
  lu.assertStrContains(body, '<span class="state failed">')
  lu.assertStrContains(body, "<strong>Error</strong>")
  lu.assertStrContains(body, "&#60;/script&#62;&#60;!--&#60;marquee title=&#39;x&#39;&#62;&#38;amp;")
  lu.assertNotStrContains(body, "<marquee")
end

function test_there_is_a_report_at_any_moment()
  lu.assertStrContains(drawn((report_of('error("no job")'))), "state failed")
  lu.assertStrContains(drawn((report_of('read("missing.csv")'))), "missing.csv")
  local job = dt.range(2 ^ 50):repartition(2, "id"):start { trace = true }
  lu.assertStrContains(drawn(job:report()), "state running")
  repeat
  until select(2, job:step(100)) == "output"
  lu.assertStrContains(drawn(job:report("so far")), "so far")
  job:close()
  lu.assertStrContains(drawn(job:report()), "state cancelled")
end

support.run()
