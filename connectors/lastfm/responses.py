"""The schemas of last.fm's JSON responses."""

from typing import Generic, TypeVar

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from connectors.music.api import Count

Row = TypeVar("Row")


class RecentTrack(BaseModel):
    artist: str = Field(validation_alias=AliasPath("artist", "#text"))
    track: str = Field(validation_alias="name")
    played_at: Count | None = Field(default=None, validation_alias=AliasPath("date", "uts"))  # None while it plays


class TopArtist(BaseModel):
    artist: str = Field(validation_alias="name")
    play_count: Count = Field(validation_alias="playcount")
    url: str = ""


class TopTrack(BaseModel):
    artist: str = Field(validation_alias=AliasPath("artist", "name"))
    track: str = Field(validation_alias="name")
    play_count: Count = Field(validation_alias="playcount")


class Page(BaseModel, Generic[Row]):
    content: list[Row] | Row = Field([], validation_alias=AliasChoices("track", "artist"), union_mode="left_to_right")
    user: str = Field(validation_alias=AliasPath("@attr", "user"))
    number: Count = Field(validation_alias=AliasPath("@attr", "page"))
    size: Count = Field(validation_alias=AliasPath("@attr", "perPage"))
    total: Count = Field(validation_alias=AliasPath("@attr", "total"))

    @property
    def rows(self) -> list[Row]:
        return self.content if isinstance(self.content, list) else [self.content]  # one row may be a bare object

    @property
    def expected_row_count(self) -> int:
        return min(self.size, self.total - (self.number - 1) * self.size)

    @property
    def is_last(self) -> bool:
        return self.number * self.size >= self.total


class ResponseBody(BaseModel, Generic[Row]):
    page: Page[Row] | None = Field(
        default=None, validation_alias=AliasChoices("recenttracks", "topartists", "toptracks")
    )
    error: int | None = None
    message: str = ""
