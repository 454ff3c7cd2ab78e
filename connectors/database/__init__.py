"""URLs of and connections to the user's own databases, for the `sql` source and for exports."""
