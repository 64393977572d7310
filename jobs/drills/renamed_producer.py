"""produce-orders, after its team has renamed a field and told nobody."""

import sys

import produce_orders

if __name__ == "__main__":
    sys.exit(produce_orders.main(renamed={"price": "amount"}))
