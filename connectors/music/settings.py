"""The config keys that the music sources share."""

from pydantic import Field

from connectors.settings import CrawlSettings


class CommunitySettings(CrawlSettings):
    max_listeners: int = Field(2_000, ge=1, le=100_000)
    top_artists: int = Field(100, ge=1, le=1_000)  # for each listener
    top_tracks: int = Field(200, ge=1, le=1_000)  # for each listener, in a dataset of tracks
    refresh_days: float = Field(7, ge=0, le=3_650)  # before a listener's totals and neighbours are read again
