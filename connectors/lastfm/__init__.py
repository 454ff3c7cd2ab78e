"""last.fm: the plays of the seed users, the top artists or tracks of their friends, and the tags of artists."""
