"""What a home remembers of a study file that lies outside it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from cgassets.core.errors import InputError
from cgassets.core.files import write_text


class Link(BaseModel):
    from_home: str  # still right after a project is moved or copied together with its home
    absolute: str  # still right after the home alone is
    text: str | None = None  # the file as it last loaded, for when neither is

    @classmethod
    def to(cls, file: Path, home_root: Path, text: str | None) -> Self:
        return cls(from_home=os.path.relpath(file, home_root), absolute=str(file), text=text)

    def file(self, home_root: Path) -> Path:
        """Return where the study file is now, or else where it last was."""
        beside = (home_root / self.from_home).resolve()
        return beside if beside.is_file() else Path(self.absolute)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise InputError(f"{path} is damaged. Delete it, and run the study's file.") from error

    def write(self, path: Path) -> None:
        """Write the link, unless it is there already."""
        with suppress(FileNotFoundError, InputError):
            if self.read(path) == self:
                return
        write_text(path, self.model_dump_json(indent=1))
