"""The dashboard: one module and one template for each page. Their queries are in sql/queries/web."""
