from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from carla_pilot import lookup
from carla_pilot.cli import options
from pilot_core.errors import InputError, first_fault

if TYPE_CHECKING:
    import numpy as np

    from data_collection.dataset.route_folder import RouteFolder

SUFFIXES = (".png", ".jpg", ".mp4", ".rrd")


def view(
    dataset: Annotated[Path, Argument(help="A folder made by collect or merge.")],
    out: Annotated[
        Path, Option(help="A frame as .png or .jpg, or the route as .mp4 or Rerun's .rrd.")
    ] = Path("frame.png"),
    route: Annotated[int, Option(min=0, help="Which of the dataset's routes, from 0.")] = 0,
    frame: Annotated[int, Option(min=0, help="For a picture. There are four a second.")] = 0,
    weights: Annotated[
        Path | None, Option(help="Of either stage. Draws predictions beside labels.")
    ] = None,
    model: options.ModelName = None,
) -> None:
    """Draw a recorded frame or route with its LiDAR, boxes, labels and plan."""
    from carla_pilot.cli.viewing import pictures_of
    from training.data.sources import open_dataset

    suffix = out.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"--out must end in {', '.join(SUFFIXES)}, and {out.name} does not.")
    if suffix == ".rrd" and not find_spec("rerun"):
        raise InputError(f"A {suffix} file needs the `view` extra, as in: pip install '.[view]'")
    if not out.parent.is_dir():
        raise InputError(f"Cannot write {out}: there is no folder {out.parent}.")
    if model and not weights:
        raise InputError("--model needs --weights.")
    if weights and suffix == ".rrd":
        raise InputError("--weights is for pictures and videos.")
    store = open_dataset(dataset, lookup.read_rig("simlingo"))
    routes = store.all_routes()
    if route >= len(routes):
        raise InputError(f"{dataset} has {len(routes)} routes, so there is no route {route}.")
    folder, count = routes[route], routes[route].frame_count()
    if frame >= count:
        raise InputError(f"{folder.path.name} has {count} frames, so no frame {frame}.")
    frames = range(count) if suffix == ".mp4" else range(frame, frame + 1)
    pictures = pictures_of(store, folder, frames, weights, model)
    try:
        _write(folder, pictures, out)
    except InputError:
        raise
    except Exception as error:  # each of JSON, gzip, PNG and LAZ fails in its own way
        raise InputError(f"Cannot draw {folder.path}: {first_fault(error)}") from error
    print(f"Wrote {out}")


def _write(folder: "RouteFolder", pictures: Iterator["np.ndarray"], out: Path) -> None:
    import cv2

    from data_collection.dataset.records import FRAME_STEP_S

    suffix = out.suffix.lower()
    if suffix == ".rrd":
        from data_collection.dataset.rerun_export import write_recording

        write_recording(folder, out)
    elif suffix == ".mp4":
        from pilot_eval.runs.video import VideoWriter

        writer = VideoWriter(out, round(1 / FRAME_STEP_S))
        for picture in pictures:
            writer.add(picture)
        writer.close()
    elif not cv2.imwrite(str(out), next(pictures)):
        raise InputError(f"Cannot write {out}.")
