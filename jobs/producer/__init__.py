"""This package holds the parts of produce_orders.py: its command line, its orders and their sending."""
