-- PageRank by repeated joins. The links are cached once, and each round's ranks until the next are made from them.
--   dovetail lua/examples/pagerank.lua [FILE]    with the columns source and target
local dt = require "dovetail"

local DAMPING, ROUNDS = 0.85, 20
local SAMPLE = {
  { source = "a", target = "b" },
  { source = "a", target = "c" },
  { source = "b", target = "c" },
  { source = "c", target = "a" },
  { source = "c", target = "d" },
}

local edges = (arg[1] and dt.read(arg[1]) or dt.from(SAMPLE)):select("source", "target"):distinct()
local links = edges:with("1 / count(*) over (partition by source) as weight"):cache()
local pages = links:select("source as page"):union(links:select("target as page")):distinct():cache()
local page_count = pages:count()
local ranks = pages:with(dt.expr("? as rank", 1 / page_count)):cache()

for _ = 1, ROUNDS do
  local gains = links
    :join(ranks, { left_on = "source", right_on = "page" })
    :group_by("target as page")
    :agg(dt.expr("? * sum(rank * weight) as gain", DAMPING))
    :cache()
  -- What no link passes on, from pages with no links too, is shared by all.
  local rest = 1 - gains:agg("sum(gain) as total"):collect()[1].total
  local next_ranks = pages
    :join(gains, { on = "page", how = "left" })
    :select("page", dt.expr("coalesce(gain, 0) + ? as rank", rest / page_count))
    :cache()
  next_ranks:count()
  gains:uncache()
  ranks:uncache()
  ranks = next_ranks
end

return ranks:select("page", "round(rank, 4) as rank"):sort("rank desc", "page")
