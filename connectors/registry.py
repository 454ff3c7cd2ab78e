"""The source types. A new one is a package with a `SourceSettings` subclass, and a member of this union."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

from connectors.bookmarks.settings import BookmarksSource
from connectors.errors import TastebudError
from connectors.imdb.settings import ImdbSource
from connectors.lastfm.settings import LastfmSource
from connectors.letterboxd.settings import LetterboxdSource
from connectors.listenbrainz.settings import ListenBrainzSource
from connectors.movielens.settings import MovieLensSource
from connectors.settings import Kind
from connectors.spotify.settings import SpotifySource
from connectors.sql.settings import SqlSource
from connectors.table.settings import TableSource

Source = Annotated[
    BookmarksSource
    | ImdbSource
    | LastfmSource
    | LetterboxdSource
    | ListenBrainzSource
    | MovieLensSource
    | SqlSource
    | SpotifySource
    | TableSource,
    Field(discriminator="type"),
]


def require_common_kind(kinds: Mapping[str, Kind]) -> Kind:
    """Return the kind that all sources in `kinds` share, or raise TastebudError naming two that differ."""
    source_by_kind = {kind: name for name, kind in kinds.items()}
    if len(source_by_kind) > 1:
        raise TastebudError(
            f"{source_by_kind['ratings']} holds ratings and {source_by_kind['counts']} holds counts, "
            "which cannot share a dataset. Give one of them a dataset of its own."
        )
    return next(iter(source_by_kind), "counts")
