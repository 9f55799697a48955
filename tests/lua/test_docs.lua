-- Runs every ```lua and ```sh example of the README and docs/, a page at a time, in a scratch folder.
-- An example opts out by ending its first line with the comment "not run" and a reason.
-- A ```text block straight after an example is what it prints.
local lu = require "luaunit"
local support = require "support"
local quote = support.quote

local function blocks_of(markdown)
  local blocks, open, adjoins = {}, nil, false
  for line in markdown:gmatch("([^\n]*)\n") do
    if open and line:find("^%s*```$") then
      open, adjoins = nil, true
    elseif open then
      open.code = open.code .. line .. "\n"
    elseif line:find("^%s*```") then
      open = { language = line:match("```(%w*)"), code = "" }
      if adjoins and open.language == "text" then blocks[#blocks].printed = open end
      blocks[#blocks + 1] = open
    elseif line ~= "" then
      adjoins = false
    end
  end
  return blocks
end

-- The folder looks like a checkout to an example: it has lua/, and a `./dev run` that needs no build.
local function prepare(name)
  local folder = support.new_folder(name)
  support.file(name .. "/dev", '#!/bin/sh\n[ "$1" = run ] || exit 2\nshift\nexec "$DOVETAIL" "$@"\n')
  support.shell(("cd %s && chmod +x dev && cp -R %s lua"):format(quote(folder), quote(support.root .. "/lua")))
  return folder
end

local function run_page(path)
  local folder, ran = prepare((path:gsub("/", "-"))), 0
  for _, block in ipairs(blocks_of(support.read(path))) do
    local opted_out = block.code:match("[^\n]*"):find("[#-] not run")
    if (block.language == "lua" or block.language == "sh") and not opted_out then
      local code = block.language == "sh" and block.code
        or "dovetail " .. quote(support.file("example.lua", block.code))
      local result = support.shell(("set -eo pipefail\ncd %s\n%s"):format(quote(folder), code))
      lu.assertEquals(result.status, 0, block.code .. result.err)
      if block.printed then lu.assertEquals(result.out, block.printed.code, block.code) end
      ran = ran + 1
    end
  end
  return ran
end

function test_the_examples_of_every_page_run()
  local ran = support.read("README.md") and run_page("README.md") or 0
  for _, name in ipairs(support.list("docs")) do
    if name:find("%.md$") then ran = ran + run_page("docs/" .. name) end
  end
  lu.assertTrue(ran > 0)
end

-- Whether the page has a heading that GitHub gives this anchor.
local function has_anchor(markdown, anchor)
  for heading in ("\n" .. markdown):gmatch("\n#+ ([^\n]+)") do
    if heading:lower():gsub("[^%w _-]", ""):gsub(" ", "-") == anchor then return true end
  end
  return false
end

function test_every_link_leads_somewhere()
  local pages, broken = { "./README.md" }, {}
  for _, name in ipairs(support.list("docs")) do
    if name:find("%.md$") then pages[#pages + 1] = "docs/" .. name end
  end
  for _, page in ipairs(pages) do
    for file, anchor in support.read(page):gmatch("%]%(([%w_./-]*)#?([%w_-]*)%)") do
      local path = file == "" and page or page:match(".*/") .. file
      local exists = support.read(path) or support.list(path)[1]
      if not exists or anchor ~= "" and not has_anchor(exists, anchor) then
        broken[#broken + 1] = ("%s: %s#%s"):format(page, file, anchor)
      end
    end
  end
  lu.assertEquals(broken, {})
end

function test_every_example_script_runs()
  local folder = prepare("examples")
  for _, name in ipairs(support.list("lua/examples")) do
    if name:find("%.lua$") then -- The folders have tests of their own.
      local result = support.shell(("cd %s && dovetail lua/examples/%s"):format(quote(folder), name))
      lu.assertEquals({ result.status, result.err }, { 0, "" }, name)
      lu.assertNotEquals(result.out, "", name)
    end
  end
end

support.run()
