# The tables that the shapes read, as the `datasets` of a lab file.
datasets:
  customers:
    table: shop.customers
    columns:
      customer_id: long
      name: string
      email: string
      country: string
      address: {city: string, street: string}
      tags: [string]
    key: [customer_id]
    seed: seeds/customers.jsonl
  orders:
    table: shop.orders
    columns: {order_id: long, customer_id: long, amount: long, status: string, note: string}
    key: [order_id]
    seed: seeds/orders.jsonl
  leads:
    table: shop.leads
    columns: {lead_id: long, referrer_id: long, email: string, name: string, country: string}
    key: [lead_id]
    seed: seeds/leads.jsonl
  # The shapes that are no plain query change this one.
  contacts:
    table: shop.contacts
    columns: {contact_id: long, label: string, detail: string, region: string}
    key: [contact_id]
    seed: seeds/contacts.jsonl
