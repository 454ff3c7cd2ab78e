"""The `letterboxd` source: one person's ratings and watched films, exported from Letterboxd."""
