"""Atomic writes, locks, logging, SQL scripts, the loopback guard and run records."""
