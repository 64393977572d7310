"""The program of the lab's `dbt` engine. It runs in dbt's environment, and builds a project once."""
