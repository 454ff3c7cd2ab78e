"""The connector of a `listenbrainz` source that reads exports."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
from pydantic import TypeAdapter

from connectors.batch import build_table
from connectors.ids import normalize_id
from connectors.listenbrainz.responses import Listen
from connectors.listenbrainz.settings import ListenBrainzSource
from connectors.music.exports import EXPORTED_PLAYS, PlayExportConnector
from connectors.readers.file import InputFile
from connectors.readers.json_text import read_json
from connectors.settings import DEFAULT_USER

ACCOUNT_FILE_NAME = "user.json"
_LISTENS = TypeAdapter(list[Listen])


class ListenBrainzExportConnector(PlayExportConnector):
    description = "a ListenBrainz export (listens/YEAR/MONTH.jsonl)"
    file_name_pattern = re.compile(r"/(\d{4}/\d+\.jsonl|[^/]*listens[^/]*\.jsonl?|user\.json)$", re.IGNORECASE)

    def __init__(self, source: ListenBrainzSource) -> None:
        super().__init__([source.resolve_path(path) for path in source.paths])
        self._user = source.user

    def read_export(self, files: Sequence[InputFile], skipped: Counter[str]) -> Iterator[pa.Table]:
        account_files = [file for file in files if Path(str(file)).name == ACCOUNT_FILE_NAME]
        owner = next(filter(None, map(_read_user_name, account_files)), DEFAULT_USER)
        for file in files:
            if file not in account_files:
                listens = self.read_records(file, _LISTENS)
                users = {name: normalize_id(self._user or name or owner) for name in {row.user_name for row in listens}}
                rows = [(users[row.user_name], row.artist, row.track, row.listened_at * 1_000_000) for row in listens]
                yield build_table(rows, EXPORTED_PLAYS)


def _read_user_name(file: InputFile) -> str | None:
    match read_json(file):
        case {"username": str(name)}:
            return name
    return None
