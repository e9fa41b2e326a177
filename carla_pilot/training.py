"""`train`: fits a model to recorded drives."""

import json
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import NonNegativeInt, PositiveInt

from agent.trial import trial_of
from carla_pilot.choices import EPISODE_CARS, POSED_PREFIX, Stage
from carla_pilot.keywords import (
    AnyChanges,
    AnyPath,
    AnyPaths,
    Keywords,
    NameOrPath,
    Seed,
    SetChanges,
    Several,
)
from carla_pilot.lookup import read_preset, read_rig
from data_collection.dataset.records import Manifest
from data_collection.dataset.store import DatasetFolder
from pilot_core.errors import REFUSED_EXIT_CODE, InputError
from pilot_core.files import sha256
from pilot_core.module_names import OUR_FOLDER, modules_of
from pilot_core.overrides import overridden
from pilot_core.source_digest import is_installed, users_source_files
from pilot_eval.runs.code import Code, named_from, our_files
from pilot_eval.runs.processes import module_command
from pilot_eval.runs.run_folder import claim_folder
from pilot_eval.scoring.files import RUN_FILE
from policy.config import PolicyConfig
from policy.model import Model
from policy.model_files import ModelFile
from policy.network.model import DrivingNetwork
from policy.rig import Rig
from training import start
from training.config import Preset, TrainingConfig
from training.data import sources
from training.data.fresh import FreshSource, StoredSamples
from training.presets import PerceptionModel, PresetModel
from training.records import BEST_FILE, BOARD_FOLDER, CHECKPOINT_FILE

if TYPE_CHECKING:
    from training.loop import Samples

TRAINING_CODE = ("data_collection/dataset", "pilot_core", "planner", "policy", "training")
EPISODES_CODE = ("agent", "data_collection", "pilot_eval/builtin", "pilot_sim")


class _Request(Keywords):
    datasets: Several[Path]
    out: Path
    preset: NameOrPath
    model: NameOrPath | None
    set: SetChanges
    stage: Stage
    backbone: NameOrPath | None
    epochs: PositiveInt | None
    batch_size: PositiveInt | None
    init: Path | None
    resume: bool
    seed: Seed
    devices: PositiveInt
    loader_workers: NonNegativeInt | None
    cache: Path | None
    fresh: NonNegativeInt
    fresh_posed: NonNegativeInt
    town: Several[str]
    family: Several[str]
    maps: Several[Path]


@modules_of(ours=True)
def train(
    datasets: AnyPaths | None = None,
    *,
    out: AnyPath,
    preset: AnyPath = "small",
    model: AnyPath | None = None,
    set: AnyChanges | None = None,
    stage: str = "driving",
    backbone: AnyPath | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    init: AnyPath | None = None,
    resume: bool = False,
    seed: int = 0,
    devices: int = 1,
    loader_workers: int | None = None,
    cache: AnyPath | None = None,
    fresh: int = 0,
    fresh_posed: int = 0,
    town: str | Sequence[str] | None = None,
    family: str | Sequence[str] | None = None,
    maps: AnyPaths | None = None,
) -> Path:
    """Train a preset or your own `model` on datasets or episodes, and return the weights file.

    The keywords are the options of `carla-pilot train`. Given the `out` of an unfinished
    training, it goes on from its last checkpoint. Raises InputError for a request that cannot be
    met.
    """
    request = _Request.of(locals())
    if not find_spec("lightning"):
        raise InputError("Training needs the `train` extra, as in: pip install '.[train]'")
    if not (request.fresh or request.fresh_posed):
        if not request.datasets:
            raise InputError("Give a dataset to train on, or --fresh for samples from episodes.")
        if request.town or request.family or request.maps:
            raise InputError("--town, --family and --maps are only for --fresh or --fresh-posed.")
    if request.resume and request.init:
        raise InputError("--resume goes on with a run, and --init starts one. Give only one.")
    if request.resume and not (request.out / CHECKPOINT_FILE).exists():
        raise InputError(f"{request.out} has no {CHECKPOINT_FILE}, so there is nothing to resume.")
    if request.devices > 1 and "carla_pilot.cli.main" not in sys.modules:
        _train_by_command(request)
    else:
        _train_here(request)
    return request.out / BEST_FILE


def _train_by_command(request: _Request) -> None:
    """Lightning starts its other processes by running the program again: ours, not the caller's."""
    options = request.as_options(without=["datasets"])
    command = module_command("carla_pilot", "train", *options, "--", *request.datasets)
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True, errors="replace")
    if done.returncode == REFUSED_EXIT_CODE:
        raise InputError(done.stderr.rpartition("Error: ")[2].strip())
    if done.returncode:
        raise RuntimeError(f"The training failed:\n{done.stderr}")


def _train_here(request: _Request) -> None:
    from training import loop  # Lightning is an extra
    from training.task import Task

    preset, out = _preset(request), request.out
    config = _training_config(request, preset)
    opened = [sources.open_dataset(f.resolve(), read_rig("simlingo")) for f in request.datasets]
    model_file = ModelFile.find(request.model) if request.model else None
    kind = _model_class(request.stage, model_file)
    recorded = opened or [DatasetFolder(Path("the episodes"), Manifest(rig=_usual_rig(preset)))]
    policy = sources.fitted_to(recorded, preset.policy, kind)
    started = start.starting_model(kind, policy, request.init, request.seed)
    model, origin = started.model, _origin(request, started)
    if model_file and loop.is_first_process():
        trial_of(model)
    stored: StoredSamples
    validation: StoredSamples
    share, cache = config.validation_share, request.cache
    if request.stage == Stage.driving:
        stored, validation = start.driving_samples(opened, model, share, cache)
    else:
        stored, validation = start.perception_samples(opened, policy, share, cache)
    training: Samples = stored
    fresh, of_episodes = _fresh_sources(request, recorded[0].rig, policy)
    if fresh:
        training, validation = start.with_fresh_samples(
            stored, validation, fresh, model, share, request.seed
        )
    loss_weights = config.loss_weights_over(model.loss_weights)
    folders = (*TRAINING_CODE, *(EPISODES_CODE if fresh else ()))
    code = Code(our_files(*folders) | (_models_files(model_file.path) if model_file else {}))
    description = {
        "code_sha256": code.sha256,
        "stage": request.stage.value,
        "model": kind.__name__,
        "model_sha256": model_file.sha256() if model_file else None,
        "policy": policy.model_dump(mode="json"),
        "training": config.model_dump(mode="json") | {"loss_weights": loss_weights},
        "datasets": [str(dataset.root) for dataset in opened],
        "samples": [len(training), len(validation)],
        "seed": request.seed,
        "devices": request.devices,
        **of_episodes,
        **origin,
    }
    task = Task(model, config, out, bool(origin["is_pretrained"]))
    is_first, has_begun = loop.is_first_process(), (out / CHECKPOINT_FILE).exists()
    with claim_folder(out, description, code, lambda: has_begun) if is_first else nullcontext():
        if is_first:
            verb = "Resuming the training" if has_begun else "Training"
            counts = f"{verb} on {len(training)} samples, validating on {len(validation)}."
            print(*filter(None, (started.note, counts)), sep="\n", flush=True)
        setting = loop.Setting(out, request.seed, request.devices, request.loader_workers)
        try:
            loop.fit(task, config, training, validation, setting)
        except BaseException:
            # Nothing was learned, and the corrected command or model must not be another run.
            if is_first and not (out / CHECKPOINT_FILE).exists():
                shutil.rmtree(out / BOARD_FOLDER, ignore_errors=True)
                (out / RUN_FILE).unlink()
            raise


def _usual_rig(preset: Preset) -> Rig:
    """The recorder needs a camera, which a blind preset lacks."""
    return preset.policy.rig if preset.policy.rig.cameras else read_preset("small").policy.rig


def _fresh_sources(
    request: _Request, rig: Rig, policy: PolicyConfig
) -> tuple[list[FreshSource], dict[str, object]]:
    """Also returns what the run's description says of them."""
    if not (request.fresh or request.fresh_posed):
        return [], {}
    from carla_pilot.runs.episode_routes import EpisodeRoutes  # datasets alone need no CARLA
    from carla_pilot.runs.fresh_routes import fresh_sources
    from data_collection.episodes.posing import Posing

    where = EpisodeRoutes.of(dict(request) | {"cars": EPISODE_CARS})
    labels = () if request.stage == Stage.driving else ("depth", "semantics")
    manifest = Manifest.model_validate({"rig": rig, "labels": labels})
    top_speed_mps, counts = (
        max(policy.planner.mode_speeds_mps),
        (request.fresh, request.fresh_posed),
    )
    given = (key for key in request.set if key.startswith(POSED_PREFIX))
    posing = overridden(
        Posing(), {key.removeprefix(POSED_PREFIX): request.set[key] for key in given}
    )
    made = fresh_sources(where, manifest, top_speed_mps, *counts, posing)
    return made, {
        "fresh": counts,
        "posed": posing.model_dump(),
        **where.description(where.town_names),
    }


def _models_files(path: Path) -> dict[str, Path]:
    """Call it once the model is imported, since that may add to the path."""
    folders = [Path(entry).resolve() for entry in sys.path]
    on_path = [folder for folder in folders if folder != OUR_FOLDER and not is_installed(folder)]
    return named_from(path.parent, users_source_files(path, on_path))


def _preset(request: _Request) -> Preset:
    preset = read_preset(request.preset, request.backbone)
    own = {key: value for key, value in request.set.items() if not key.startswith(POSED_PREFIX)}
    if own != request.set and not request.fresh_posed:
        raise InputError(f"--set {POSED_PREFIX}KEY is only for --fresh-posed.")
    changed = overridden(preset, own)
    if changed.policy.rig != preset.policy.rig:
        raise InputError("A model is trained on its datasets' rig. Give `collect` --set rig.KEY.")
    return changed


def _training_config(request: _Request, preset: Preset) -> TrainingConfig:
    is_driving = request.stage == Stage.driving
    config = preset.driving if is_driving else preset.policy.scene and preset.perception
    if not config:
        raise InputError(f"The preset {request.preset} has no perception stage.")
    given = {"epochs": request.epochs, "batch_size": request.batch_size}
    return config.model_copy(update={name: value for name, value in given.items() if value})


def _model_class(stage: Stage, model_file: ModelFile | None) -> type[Model]:
    if stage == Stage.driving:
        return model_file.load() if model_file else PresetModel
    if model_file:
        raise InputError("The perception stage pretrains a preset's image encoder. Drop --model.")
    return PerceptionModel


def _origin(request: _Request, started: start.Start) -> dict[str, Any]:
    """What the run began from. `--resume` is not given that again, and reads it from the folder."""
    model = started.model
    origin: dict[str, Any] = {
        "init_sha256": sha256(request.init) if request.init else None,
        "is_pretrained": started.is_pretrained,
        "init_labels": sorted(model.trained_labels) if isinstance(model, DrivingNetwork) else [],
    }
    if request.resume:
        earlier = json.loads((request.out / RUN_FILE).read_bytes())
        origin = {key: earlier.get(key, value) for key, value in origin.items()}
    if isinstance(model, DrivingNetwork):
        model.trained_labels = frozenset(origin["init_labels"])
    return origin
