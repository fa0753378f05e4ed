"""What makes a job the same job, so that it resumes only itself."""

import dataclasses
import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from roomprint.batch.task import Call
from roomprint.corpora.item import Item
from roomprint.models.folder import DESCRIPTION, read_folder, shipped

START_AFRESH = "pass --overwrite without --resume to start afresh"
SWITCHED_OFF = ("None", "False")


def shipped_models() -> list[Path]:
    return sorted(path.parent for path in shipped("").glob(f"*/{DESCRIPTION}"))


def model_ids(folders: Iterable[str] = ()) -> dict[str, str]:
    """The id of each kind of model that is used: that of `folders`, or else the shipped one."""
    return {folder.kind: folder.id for folder in map(read_folder, [*shipped_models(), *map(Path, folders)])}


def described(value: Any) -> Any:
    """Settings as JSON. Models and heads stand for themselves by their ids, functions by their names."""
    if isinstance(value, Call):
        return [described(value.function), value.channel, described(value.options)]
    if isinstance(value, Mapping):
        return {str(key): described(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [described(member) for member in value]
    if isinstance(value, np.ndarray):
        return digest(value.shape, hashlib.blake2b(value.tobytes()).digest())
    if name := getattr(value, "id", None) or getattr(value, "__name__", None):
        return name
    if dataclasses.is_dataclass(value) and any(map(_is_compound, vars(value).values())):
        return {field.name: described(getattr(value, field.name)) for field in dataclasses.fields(value)}
    return repr(value)


def _is_compound(value: Any) -> bool:
    """Whether `repr` might not tell all of it."""
    if isinstance(value, list | tuple):
        return any(map(_is_compound, value))
    return not isinstance(value, str | int | float | None)


def differences(earlier: Mapping[str, Any], job: Mapping[str, Any]) -> list[str]:
    """The parts in which two jobs differ. An option that is off equals one that a release did not have."""
    earlier = _upgraded(earlier, job)
    # Models that the job does not use may have changed.
    earlier = {
        **earlier,
        "models": {kind: earlier.get("models", {}).get(kind) for kind in job.get("models", {})},
    }
    job = {"models": {}, **job}
    return [key for key in {**earlier, **job} if _in_force(earlier.get(key)) != _in_force(job.get(key))]


def _upgraded(earlier: Mapping[str, Any], job: Mapping[str, Any]) -> Mapping[str, Any]:
    """An upgrade takes the old shipped models away, so their jobs go on with those trained from them."""
    text = json.dumps(earlier)
    for folder in map(read_folder, shipped_models()):
        used, before = (one.get("models", {}).get(folder.kind) for one in (job, earlier))
        if used == folder.id and before and before in [stage.get("init") for stage in folder.recipe]:
            text = text.replace(json.dumps(before), json.dumps(used))
    return json.loads(text)


def _in_force(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _in_force(member) for key, member in value.items() if member not in SWITCHED_OFF}
    return list(map(_in_force, value)) if isinstance(value, list) else value


def chained(previous: str, item: Item) -> str:
    """The digest of the items so far and this one, with their files' sizes and times."""
    if item.digest:
        return digest(previous, item.digest)
    columns = item.columns
    if item.record and item.record.layout.kind == "lhotse":  # Version 1 of the journal leaves this one out.
        columns = {name: text for name, text in columns.items() if name != "recording"}
    return digest(
        previous, item.path, item.id, item.offset_s, item.duration_s, item.channel, columns, item.stamp
    )


def digest(*facts: object) -> str:
    return hashlib.blake2b(ascii(facts).encode(), digest_size=12).hexdigest()
