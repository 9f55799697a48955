-- Matches a bank export with invoices, to the cent, and shows what each customer still owes by month of invoice.
-- A payment names its invoice somewhere in its reference. One that names none counts in the month that it came.
--   dovetail lua/examples/reconcile.lua [BANK INVOICES]
-- BANK has the columns booked, reference and amount. INVOICES has invoice, customer, issued and total.
local dt = require "dovetail"

local SAMPLE_BANK = {
  { booked = "2026-01-20", reference = "INV-1001, first part", amount = "0.10" },
  { booked = "2026-02-02", reference = "rest of inv 1001", amount = "0.20" },
  { booked = "2026-02-11", reference = "Invoice INV1002 thanks", amount = "1199.99" },
  { booked = "2026-02-27", reference = "gift", amount = "25.00" },
}
local SAMPLE_INVOICES = {
  { invoice = "INV-1001", customer = "Acme", issued = "2026-01-05", total = "0.30" },
  { invoice = "INV-1002", customer = "Birk", issued = "2026-01-28", total = "1200.00" },
  { invoice = "INV-1003", customer = "Acme", issued = "2026-02-14", total = "310.50" },
}

local bank = arg[1] and dt.read(arg[1])
  or dt.from(SAMPLE_BANK, { schema = "booked date, reference text, amount decimal(12, 2)" })
local invoices = arg[2] and dt.read(arg[2])
  or dt.from(SAMPLE_INVOICES, { schema = "invoice text, customer text, issued date, total decimal(12, 2)" })

local payments = bank
  :group_by([['INV-' || regexp_extract(reference, '(?i)\binv[- ]?(\d+)', 1) as invoice]], "booked")
  :agg("sum(amount) as paid")
local owed = invoices:select("customer", "issued as day", "total as amount")
local paid =
  payments
    :join(invoices, { on = "invoice", how = "left" })
    :select("coalesce(customer, '(no invoice)') as customer", "coalesce(issued, booked) as day", "-paid as amount")

return owed:union(paid):pivot { by = "customer", on = "strftime(day, '%Y-%m')", agg = "sum(amount)" }
