"""Which of an export's bookmark folders become tags."""

# The folders that browsers and services create themselves, in lower case. Chrome and Firefox also mark theirs with
# an attribute, in any language; Safari does not.
_BUILT_IN_NAMES = frozenset(
    {
        *("bookmarks", "bookmarks bar", "bookmarks menu", "bookmarks toolbar", "bookmarks toolbar folder"),
        *("other bookmarks", "mobile bookmarks", "synced bookmarks", "unsorted bookmarks", "mozilla firefox"),
        *("favorites", "favourites", "favorites bar", "favourites bar", "other favorites", "other favourites"),
        *("mobile favorites", "reading list", "tab group favorites", "imported", "speed dial", "trash"),
        *("favoris", "menu signets", "autres favoris", "favoris sur mobile"),
        *("favoriten", "lesezeichenmenü", "weitere lesezeichen", "mobile lesezeichen"),
        *("favoritos", "menú de marcadores", "otros marcadores", "preferiti", "menu segnalibri"),
        # Google Bookmarks, Raindrop and Instapaper
        *("unlabeled", "unsorted", "export", "imported bookmarks", "unread", "archive", "starred"),
    }
)


def is_user_category(name: str) -> bool:
    """Return whether the user chose the folder name `name`, so that it says something about the page."""
    name = name.strip().lower()
    return bool(name) and name not in _BUILT_IN_NAMES and not name.startswith("imported from ")
