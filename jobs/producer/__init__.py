"""What produce_orders.py is made of: its options, the generator, the file reader and the sending."""
