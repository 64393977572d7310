# A Spark lab with 30 input columns, for the benchmark of `lab prove`.
version: 1
datasets:
  customers:
    table: shop.customers
    columns:
      customer_id: long
      name: string
      email: string
      phone: string
      street: string
      city: string
      postcode: string
      country: string
      segment: string
      language: string
      joined_on: date
      credit_limit: decimal(10,2)
      loyalty_points: long
      newsletter: boolean
    key: [customer_id]
    seed: customers.csv
  orders:
    table: shop.orders
    columns:
      order_id: long
      customer_id: long
      item: string
      category: string
      quantity: long
      price: decimal(10,2)
      discount: decimal(10,2)
      shipping: decimal(10,2)
      status: string
      channel: string
      carrier: string
      coupon: string
      note: string
      placed_at: timestamptz
      due_on: date
      weight: double
    key: [order_id]
    seed: orders.csv
  sales:
    table: shop.sales
    columns:
      order_id: long
      email_hash: string
      name: string
      city: string
      country: string
      segment: string
      item: string
      category: string
      channel: string
      carrier: string
      placed_at: timestamptz
      due_on: date
      weight: double
      shipping: decimal(10,2)
      total: decimal(18,2)
    key: [order_id]
pipelines:
  load-sales: {engine: pyspark, file: load_sales.py}
