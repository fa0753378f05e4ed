"""A model is a folder: `model.json` describes it, and the weights lie beside that."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from roomprint.errors import RoomprintError

FORMAT_VERSION = 1
DESCRIPTION = "model.json"

Kind = Literal["room", "recognizer", "mask", "enhancer"]


@dataclass(frozen=True)
class ModelFolder:
    """A checked model description. `id` changes whenever the weights or the settings do."""

    path: Path
    kind: Kind
    id: str
    settings: dict[str, Any]


def shipped(name: str) -> Path:
    """The folder of a model that comes with the package."""
    return Path(__file__).parent / name


def read_folder(path: str | os.PathLike[str]) -> ModelFolder:
    """Read a model's description, and refuse one that this release cannot run."""
    path = Path(path).absolute()
    try:
        description = json.loads((path / DESCRIPTION).read_bytes())
        if description["format_version"] > FORMAT_VERSION:
            raise RoomprintError(f"{path}: this model needs a newer release of roomprint")
        if description["kind"] not in get_args(Kind):
            raise RoomprintError(f"{path}: unknown kind of model {description['kind']!r}")
        missing = [name for name in description["files"] if not (path / name).is_file()]
        if missing:
            raise RoomprintError(f"{path}: the model lacks {', '.join(missing)}")
        return ModelFolder(path, description["kind"], description["id"], description["settings"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise RoomprintError(f"{path}: not a model folder with a valid {DESCRIPTION} ({error})") from error


def write_folder(
    path: Path, kind: Kind, settings: Mapping[str, Any], files: Mapping[str, bytes]
) -> ModelFolder:
    """Write the weight files, then the description that makes the folder a model."""
    path.mkdir(parents=True, exist_ok=True)
    (path / DESCRIPTION).unlink(missing_ok=True)
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    for name, content in sorted(files.items()):
        (path / name).write_bytes(content)
        digest.update(content)
    description = {
        "format_version": FORMAT_VERSION,
        "kind": kind,
        "id": f"{kind}-{digest.hexdigest()[:12]}",
        "files": sorted(files),
        "settings": settings,
    }
    (path / DESCRIPTION).write_text(json.dumps(description, indent=2) + "\n")
    return read_folder(path)
