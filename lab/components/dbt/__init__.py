"""This component builds dbt projects on the source database."""
