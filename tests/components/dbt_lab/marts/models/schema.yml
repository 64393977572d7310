sources:
  - name: shop
    schema: public
    tables: [{name: clients, identifier: customers}, {name: orders}]
models:
  - name: sales
    columns:
      - name: customer_id
        data_tests: [{relationships: {arguments: {to: "source('shop', 'clients')", field: id}}}]
  - name: revenue
    columns: [{name: revenue, data_tests: [not_null]}]
