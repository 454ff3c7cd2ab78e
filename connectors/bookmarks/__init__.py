"""Bookmarks: an export, one feed, a service's feeds, or one's own Pinboard account."""
