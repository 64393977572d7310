sources:
  - name: reporting
    tables: [{name: sales}]

models:
  - name: revenue
    columns:
      - {name: revenue, data_tests: [not_null]}
  - name: open_orders
    columns:
      - {name: order_id, data_tests: [unique]}
      - {name: amount, data_tests: [not_null]}
