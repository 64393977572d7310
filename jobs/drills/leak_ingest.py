"""ingest-orders, with the hash taken out to debug something: `customer_hash` holds the email itself."""

import ingest_orders

if __name__ == "__main__":
    ingest_orders.main(mask=lambda email: email)
