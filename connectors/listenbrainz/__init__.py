"""ListenBrainz: an export, or the listens of the seed users and the play totals of similar users."""
