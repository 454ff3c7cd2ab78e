"""Spotify: the streaming history in an account-data or extended export."""
