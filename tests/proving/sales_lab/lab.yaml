# Someone's own lab: a folder of JSON Lines, and one plain Python job whose lineage has mistakes.
version: 1
datasets:
  sales: {bucket: shop, prefix: sales}
  totals: {bucket: shop, prefix: totals}
pipelines:
  make: {engine: command, run: [python, make.py]}
  add-up: {engine: command, run: [python, add_up.py], after: [make], reads: [sales]}
producer: make
prove:
  input: sales
  changes:
    amount: {add: 5}
    buyer.country: {append: x}
    note: {append: x}
    status: {values: [paid, open]}
  keys:
    totals: [country]
