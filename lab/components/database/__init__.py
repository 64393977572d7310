"""This component is the source database: a PostgreSQL apart from the one that Marquez has."""
