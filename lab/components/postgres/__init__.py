"""This component runs PostgreSQL."""
