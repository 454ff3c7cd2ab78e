"""The interaction matrix, the timeline and preference weights."""
