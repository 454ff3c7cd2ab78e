"""The blend: several item-to-item tables and item features, merged into one table by a few dozen weights."""
