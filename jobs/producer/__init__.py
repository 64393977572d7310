"""What produce_orders.py is made of: its command line, made-up and own orders, and the sending."""
