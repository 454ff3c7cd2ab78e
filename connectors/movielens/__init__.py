"""GroupLens's film ratings, in each of the three layouts that they have shipped."""
