"""PostgreSQL: the schema, the queries and the embedded database."""
