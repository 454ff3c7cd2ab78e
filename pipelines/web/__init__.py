"""The web server: one FastAPI application for the dashboard's pages and the JSON API."""
