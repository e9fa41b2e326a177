from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from planner.errors import InputError

if TYPE_CHECKING:
    from data_collection.dataset.route_folder import RouteFolder
    from planner.plan import Plan

PACKAGES = {".png": "cv2", ".jpg": "cv2", ".mp4": "av", ".rrd": "rerun"}


def view(
    dataset: Annotated[Path, Argument(help="A folder made by collect or merge.")],
    out: Annotated[
        Path, Option(help="A frame as .png or .jpg, or the route as .mp4 or Rerun's .rrd.")
    ] = Path("frame.png"),
    route: Annotated[int, Option(min=0, help="Which of the dataset's routes, from 0.")] = 0,
    frame: Annotated[int, Option(min=0, help="For a picture. There are four a second.")] = 0,
    weights: Annotated[Path | None, Option(help="Also draw this policy's plan.")] = None,
) -> None:
    """Draw a recorded frame or route with its LiDAR, boxes, labels and plan."""
    import cv2

    from data_collection.dataset.drawing import draw_frame
    from data_collection.dataset.records import FRAME_STEP_S
    from data_collection.dataset.store import Dataset

    suffix = out.suffix.lower()
    if suffix not in PACKAGES:
        raise InputError(f"--out must end in {', '.join(PACKAGES)}, and {out.name} does not.")
    if not find_spec(PACKAGES[suffix]):
        raise InputError(f"A {suffix} file needs the `view` extra, as in: pip install '.[view]'")
    if not out.parent.is_dir():
        raise InputError(f"Cannot write {out}: there is no folder {out.parent}.")
    if weights and suffix == ".rrd":
        raise InputError("--weights is for pictures and videos.")
    store = Dataset.open(dataset)
    routes = store.all_routes()
    if route >= len(routes):
        raise InputError(f"{dataset} has {len(routes)} routes, so there is no route {route}.")
    folder, count = routes[route], routes[route].frame_count()
    if frame >= count:
        raise InputError(f"{folder.path.name} has {count} frames, so no frame {frame}.")
    frames, lanes_m = (
        range(count) if suffix == ".mp4" else range(frame, frame + 1),
        store.lanes(folder)["corners_m"],
    )
    plans = _plans(weights, folder, frames) if weights else (None for _ in frames)
    pictures = (
        draw_frame(folder, index, lanes_m, store.manifest.labels, plan)
        for index, plan in zip(frames, plans, strict=True)
    )
    if suffix == ".rrd":
        from data_collection.dataset.rerun_export import write_recording

        write_recording(folder, out)
    elif suffix == ".mp4":
        from evaluation.video import VideoWriter

        write_video(out, pictures, round(1 / FRAME_STEP_S))
    elif not cv2.imwrite(str(out), next(pictures)):
        raise InputError(f"Cannot write {out}.")
    print(f"Wrote {out}")


def _plans(weights: Path, route: "RouteFolder", frames: range) -> Iterator["Plan"]:
    from data_collection.dataset.records import FRAME_STEP_S
    from planner.rerank import rerank
    from policy.inference import Policy

    policy = Policy(weights)
    if policy.config.rig != route.rig:
        raise InputError(f"{weights} has another rig than the dataset.")
    step, back = (
        max(round(s / FRAME_STEP_S), 1) for s in (policy.config.replan_s, policy.config.history_s)
    )
    for frame in frames:
        for index in range(frame - back, frame + 1, step):
            observation = route.observation(max(index, 0))
            prediction = policy.predict(observation)
        yield rerank(prediction, observation.motion, observation.target_points_m[0])[0].plan
