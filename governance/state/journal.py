"""What a sweep must remember across a kill: JSON values, one encrypted file each."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from governance.locations import sync_folder
from governance.state.files import explained, replace_file
from governance.state.keys import Keys
from governance.state.locks import locked


class Journal:
    def __init__(self, folder: Path, keys: Keys) -> None:
        self._folder = folder
        self._keys = keys

    def get(self, key: str) -> Any:
        """The value, or None if there is none."""
        with explained(f"read {self._path(key)}"):
            try:
                return self._keys.vault.unseal(self._path(key).read_bytes())
            except FileNotFoundError:
                return None

    def put(self, key: str, value: object) -> None:
        sealed = self._keys.vault.seal(value)
        with explained(f"write {self._path(key)}"):
            self._folder.mkdir(0o700, exist_ok=True)  # backups may drop empty folders
            with locked(self._folder / "journal.lock"):
                replace_file(self._path(key), sealed)

    def delete(self, key: str) -> None:
        with explained(f"remove {self._path(key)}"):
            if self._path(key).exists():
                self._path(key).unlink(missing_ok=True)
                sync_folder(self._folder)

    def _path(self, key: str) -> Path:
        return self._folder / f"{quote(key, safe='')}.sealed"
