"""ingest-orders, reporting its table by the name that Flink knows it under. Spark names it by location."""

import ingest_orders

if __name__ == "__main__":
    ingest_orders.main(names={"lake.shop.orders": ("iceberg://lake", "shop.orders")})
