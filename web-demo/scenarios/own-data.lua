local dt = require "dovetail"

-- Add a file above, and read it by its name.
return dt.read("trips.csv")
