"""A series from the user's own files."""

from collections.abc import Hashable, Iterator

from sources.source import Batch, Request, Source
from sources.tables import digest_files
from sources.tables.keys import FileKeys, SeriesKeys
from sources.tables.series import series_batch


class FileSource(Source, FileKeys, SeriesKeys):
    @property
    def fingerprinted(self) -> Hashable:
        return self.path

    @property
    def reading(self) -> str:
        """Sources that agree in this read the same table."""
        return self.model_dump_json(include=set(FileKeys.model_fields))

    def fingerprint(self) -> str:
        return digest_files(self.path)

    def fetch(self, request: Request) -> Iterator[Batch]:
        table = request.shared.once_running(self.reading, self.read)
        yield series_batch(table, self, zone=request.zone, now=request.now)
