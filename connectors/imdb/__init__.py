"""The `imdb` source: one person's ratings, exported from IMDb."""
