"""The schemas of ListenBrainz's JSON responses."""

from typing import Generic, TypeVar
from uuid import UUID

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from connectors.music.api import Count

Payload = TypeVar("Payload")


class Listen(BaseModel):
    artist: str = Field(validation_alias=AliasPath("track_metadata", "artist_name"))
    track: str = Field(validation_alias=AliasPath("track_metadata", "track_name"))
    listened_at: Count
    user_name: str | None = None


class Listens(BaseModel):
    listens: list[Listen]
    oldest_listen_ts: Count | None = None


class ListenCount(BaseModel):
    count: Count


class Total(BaseModel):
    artist_name: str
    artist_mbid: UUID | str | None = Field(default=None, union_mode="left_to_right")
    track_name: str = ""
    listen_count: Count


class Totals(BaseModel):
    rows: list[Total] = Field(validation_alias=AliasChoices("artists", "recordings"))


class SimilarUser(BaseModel):
    user_name: str


class ResponseBody(BaseModel, Generic[Payload]):
    payload: Payload
