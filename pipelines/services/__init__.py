"""One implementation of each operation, called by every interface."""
