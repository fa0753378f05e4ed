"""A training run, and the folder that it works in until its model is whole."""

import hashlib
import json
import shutil
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from roomprint.corpora.inputs import read_inputs
from roomprint.errors import RoomprintError, UsageError
from roomprint.models.folder import DESCRIPTION, Kind, ModelFolder, read_folder, shipped, write_folder
from roomprint.training import loop
from roomprint.training.devices import chosen_device
from roomprint.training.material import Sources
from roomprint.training.progress import Log, LogFile, Progress, quietly, unlogged

FORMAT_VERSION = 2
PLAN = "plan.json"
LOG = "training.csv"
DECIDING_COLUMNS = "split", "room", "speaker", "source", "roomy", "text", "units"


@dataclass(frozen=True)
class Options:
    """How a run is carried out. What it makes is decided by its sources and its recipe alone."""

    resume: bool = False
    overwrite: bool = False
    jobs: int = 1
    device: str | None = None
    progress: Progress = quietly
    log: Log = unlogged


def starting_model(init: Path | None, kind: Kind) -> ModelFolder | None:
    """The model that a recipe's `init` names, where `shipped` is the package's own."""
    if init is None:
        return None
    folder = read_folder(shipped(kind) if init == Path("shipped") else init)
    if folder.kind != kind:
        raise UsageError(f"{init}: this is a {folder.kind} model, not a {kind} model")
    return folder


@dataclass(frozen=True)
class Run:
    """What every kind of model needs while it trains. `folder` takes whatever must survive a restart."""

    kind: Kind
    output: Path
    folder: Path
    start: ModelFolder | None
    record: dict[str, Any]
    device: torch.device
    options: Options

    def seed(self, purpose: str) -> tuple[int, ...]:
        """For NumPy's generators. A run that starts from a model does not draw that model's batches again."""
        return self.record["seed"], len(self.start.recipe) if self.start else 0, zlib.crc32(purpose.encode())

    def log(self, task: str, step: int, scores: Mapping[str, float]) -> None:
        """To the run's table, and to its caller."""
        LogFile(self.folder / LOG)(task, step, scores)
        self.options.log(task, step, scores)

    def fit(
        self,
        module: nn.Module,
        batch: Callable[[int], dict[str, Any]],
        loss: Callable[[dict[str, Tensor]], Tensor],
        *,
        task: str,
        **settings: Any,
    ) -> None:
        """`loop.fit`, with this run's seed, progress and log. The checkpoint is named after `task`."""
        settings = {"checkpoint": self.folder / f"{task}.pt", "seed": self.record["seed"]} | settings
        loop.fit(module, batch, loss, task=task, progress=self.options.progress, log=self.log, **settings)

    def write_model(
        self, settings: Mapping[str, Any], files: Mapping[str, bytes], layers: Mapping[str, Any] | None = None
    ) -> ModelFolder:
        """The model, with its log and with every stage of its recipe, those of its starting model first."""
        stage = {"roomprint": version("roomprint"), **self.record}
        recipe = [*(self.start.recipe if self.start else ()), stage]
        model = write_folder(self.output, self.kind, settings, files, layers=layers, recipe=recipe)
        (self.output / LOG).unlink(missing_ok=True)
        if (self.folder / LOG).exists():
            shutil.copyfile(self.folder / LOG, self.output / LOG)
        return model


@contextmanager
def training_run(kind: Kind, sources: Sources, recipe: Any, output: Path, options: Options) -> Iterator[Run]:
    """A run that works in `<output>.partial`, which is removed once the block has written the model.

    `recipe` is a dataclass with a `seed` and an `init`. Only the same recipe resumes, on the same audio
    and labels, wherever they lie by then.
    """
    start, device = starting_model(recipe.init, kind), chosen_device(options.device)
    folder = output.with_name(output.name + ".partial")
    _check_places(output, folder, options)
    record = _as_json(asdict(recipe) | {"init": start and start.id, "material": _digest(sources)})
    if folder.exists() and options.resume:
        _check_plan(folder, record, _as_json(asdict(sources)))
    elif folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / PLAN).write_text(json.dumps({"format_version": FORMAT_VERSION, "plan": record}, indent=2))
    torch.manual_seed(recipe.seed)
    try:
        yield Run(kind, output, folder, start, record, device, options)
    except RoomprintError:
        if not any(folder.glob("*.pt")) and not (folder / LOG).exists():  # bad input, and nothing learnt
            shutil.rmtree(folder)
        raise
    shutil.rmtree(folder)


def _check_places(output: Path, folder: Path, options: Options) -> None:
    if output.exists() and not options.overwrite:
        raise UsageError(f"{output} exists; choose another name, or pass --overwrite")
    for place, mark in (output, DESCRIPTION), (folder, PLAN):
        if place.exists() and not (place / mark).exists():
            raise UsageError(f"{place} exists and is not roomprint's to replace; choose another name")
    if folder.exists() and not (options.resume or options.overwrite):
        raise UsageError(f"{folder} holds an unfinished run; pass --resume to continue it, or --overwrite")


def _check_plan(folder: Path, record: dict[str, Any], paths: dict[str, Any]) -> None:
    stored = json.loads((folder / PLAN).read_bytes())
    plan = stored["plan"]
    if stored["format_version"] > FORMAT_VERSION:
        raise UsageError(f"{folder}: this run needs a newer release of roomprint")
    if stored["format_version"] == 1:  # It names its material and its starting model by their paths.
        plan |= plan.pop("sources", {})
        plan.setdefault("speech", plan.get("transcripts"))
        if plan["init"]:  # The package's own model has gone with the release that it was part of.
            *_, package, models, name = ("", "", *Path(plan["init"]).parts)
            own = (package, models) == ("roomprint", "models")
            plan["init"] = read_folder(shipped(name) if own else plan["init"]).id
            plan.pop("architecture", None)  # which a starting model overrides
        record = record | paths
    if changed := _differences(plan, record):
        what = "other audio or labels" if changed == ["material"] else f"other settings: {', '.join(changed)}"
        raise UsageError(f"{folder} holds a run with {what}; {PLAN} there has its recipe")


def _differences(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """The names that both have, with other values."""
    return [
        name
        for name, value in old.items()
        if name in new and (_differences(value, new[name]) if isinstance(value, dict) else value != new[name])
    ]


def _as_json(value: dict[str, Any]) -> dict[str, Any]:
    return json.loads(json.dumps(value, default=str))


def _digest(sources: Sources) -> str:
    """Changes when the audio or its labels do, and not when their folder moves."""
    digest, content = hashlib.sha256(), cache(file_digest)
    for name, paths in asdict(sources).items():
        for item in read_inputs(paths):
            labels = [item.text(column) for column in DECIDING_COLUMNS]
            about = [
                name,
                [content(Path(file)) for file in item.files],
                item.key,
                item.selection,
                item.channel,
                labels,
            ]
            digest.update(json.dumps(about).encode())
    return digest.hexdigest()[:16]


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise RoomprintError(f"{path}: cannot be read ({error.strerror})") from error
