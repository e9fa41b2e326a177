from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from planner.errors import InputError


def view(
    dataset: Annotated[Path, Argument(help="A folder written by collect.")],
    out: Annotated[Path, Option(help="The .png or .jpg file to write.")],
    route: Annotated[int, Option(min=0, help="Which of the dataset's routes, from 0.")] = 0,
    frame: Annotated[int, Option(min=0, help="There are four a second.")] = 0,
    weights: Annotated[Path | None, Option(help="Also draw this policy's plan.")] = None,
) -> None:
    """Draw a recorded frame with its LiDAR, boxes and plan."""
    import cv2

    from data_collection.dataset.drawing import draw_frame
    from data_collection.dataset.records import FRAME_STEP_S
    from data_collection.dataset.store import Dataset
    from planner.rerank import rerank

    if out.suffix.lower() not in (".png", ".jpg"):
        raise InputError(f"--out must end in .png or .jpg, not {out.name}.")
    store = Dataset.open(dataset)
    routes = store.all_routes()
    if route >= len(routes):
        raise InputError(f"{dataset} has {len(routes)} routes, so there is no route {route}.")
    folder, plan = routes[route], None
    if frame >= folder.frame_count():
        raise InputError(
            f"{folder.path.name} has {folder.frame_count()} frames, so no frame {frame}."
        )
    if weights:
        from policy.inference import Policy

        policy = Policy(weights)
        if policy.config.rig != store.rig:
            raise InputError(f"{weights} has another rig than {dataset}.")
        step, back = (
            max(round(s / FRAME_STEP_S), 1)
            for s in (policy.config.replan_s, policy.config.history_s)
        )
        for index in range(frame - back, frame + 1, step):
            observation = folder.observation(max(index, 0))
            prediction = policy.predict(observation)
        plan = rerank(prediction, observation.motion, observation.target_points_m[0])[0].plan
    if not cv2.imwrite(str(out), draw_frame(folder, frame, store.lanes_m(folder), plan)):
        raise InputError(f"Cannot write {out}.")
    print(f"Wrote {out}")
