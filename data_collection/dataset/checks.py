"""Finds what is wrong with a recorded route: its structure, its geometry or its pixels."""

import math
from collections.abc import Iterator

import numpy as np

from data_collection.dataset.doubts import faults_in
from data_collection.dataset.records import FRAME_STEP_S, LANE_PIECE, TICKS_PER_FRAME, Measurement
from data_collection.dataset.route_folder import RouteFolder
from data_collection.dataset.store import DatasetFolder
from pilot_core.errors import first_fault
from pilot_core.files import is_litter
from planner.plan import PATH_POINTS, WAYPOINTS
from policy.observation import decode_jpeg
from policy.rig import SHIFTED_CAMERA

ROTATION_ERROR = 1e-3  # far above what single precision explains
# The way from frame to frame may miss what the speeds give by this much, as in a skid or a push.
STEP_ERROR_M = 0.5
STEP_ERROR_SHARE = 0.15
ROUTE_STARTS_WITHIN_M = 35.0  # a drive that strays 30 m from its route is ended
BLANK_WITHIN_LEVELS = 3  # JPEG's noise on one flat colour
ZEROED_BLOCK = bytes(32)  # as a disk leaves it. With the standard tables, no picture codes to this.
MOVED_M = 0.2  # enough to change a picture


def first_fault_in(dataset: DatasetFolder, route: RouteFolder) -> str | None:
    where = "its files"
    try:
        if fault := next(_structure_faults(dataset, route), None):
            return fault
        ticks = {tick.frame: tick for tick in route.ego_motion()}
        earlier: tuple[Measurement, list[bytes]] | None = None
        for index in range(route.frame_count()):
            where = f"frame {index}"
            stored, jpegs = route.measurement(index), route.all_jpegs(index)
            faults = [*_frame_faults(stored), *_picture_faults(dataset, route, index, jpegs)]
            if stored.frame not in ticks:
                faults.append("the ego motion has no tick for it")
            elif earlier and not (faults or route.is_posed):
                between = range(earlier[0].frame + 1, stored.frame + 1)
                faults += _step_faults(
                    *earlier, stored, jpegs, [ticks[n].speed_mps for n in between]
                )
            if faults:
                return f"{where}: {faults[0]}"
            route.boxes(index)
            route.lidar_m(index)
            route.radar(index)
            earlier = stored, jpegs
    except Exception as error:  # each of JSON, gzip, PNG and LAZ fails in its own way
        return f"{where} cannot be read: {first_fault(error)}"
    return None


def _structure_faults(dataset: DatasetFolder, route: RouteFolder) -> Iterator[str]:
    list(faults_in(route.result()))  # raises if it is no record
    if dataset.lanes(route).dtype != LANE_PIECE:
        yield "its town's lanes are not pieces with corners and sides"
    suffixes = route.suffixes(dataset.manifest.labels)
    found = {
        name: {path.name for path in (route.path / name).iterdir() if not is_litter(path)}
        for name in suffixes
    }
    count = max(sum(n.endswith(suffixes[name]) for n in names) for name, names in found.items())
    for name, suffix in suffixes.items():
        expected = {f"{index:04}.{suffix}" for index in range(count)}
        yield from (f"{name}/{file} is missing" for file in sorted(expected - found[name]))
        yield from (f"{name}/{file} does not belong" for file in sorted(found[name] - expected))


def _frame_faults(stored: Measurement) -> Iterator[str]:
    shapes = {"ego_matrix": (4, 4), "plan_waypoints_m": (WAYPOINTS, 2)}
    shapes |= dict.fromkeys(("plan_path_m", "route", "route_original"), (PATH_POINTS, 2))
    for key, shape in shapes.items():
        if np.shape(getattr(stored, key)) != shape:
            yield f"{key} is not of shape {shape}"
            return
    rotation = np.array(stored.ego_matrix)[:3, :3]
    if (
        np.abs(rotation @ rotation.T - np.eye(3)).max() > ROTATION_ERROR
        or np.linalg.det(rotation) < 0
    ):
        yield "ego_matrix's rotation is not orthonormal"
    for key in ("route", "route_original", "plan_path_m", "plan_waypoints_m"):
        if math.hypot(*getattr(stored, key)[0]) > ROUTE_STARTS_WITHIN_M:
            yield f"{key} does not start near the car, so it is not in the ego frame"
    for sensor, frame in stored.sensor_frames.items():
        if frame != stored.frame:
            yield f"{sensor} is from simulator frame {frame}, not {stored.frame}"


def _picture_faults(
    dataset: DatasetFolder, route: RouteFolder, index: int, jpegs: list[bytes]
) -> Iterator[str]:
    rig = route.rig
    sizes_px = {camera.id: rig.size_px(camera) for camera in rig.cameras}
    sizes_px[SHIFTED_CAMERA] = rig.size_px(rig.cameras[0])
    for name, jpeg in zip(route.picture_folders, jpegs, strict=True):
        if not jpeg.endswith(b"\xff\xd9"):  # a decoder would fill the rest in with grey
            yield f"{name} is cut short"
        elif ZEROED_BLOCK in jpeg:  # a decoder would make a pattern of it
            yield f"{name} has a block of zeros"
        elif (picture := decode_jpeg(jpeg)).shape[1::-1] != sizes_px[name]:
            yield f"{name} is not of the rig's size"
        elif max(np.ptp(picture[..., channel]) for channel in range(3)) <= BLANK_WITHIN_LEVELS:
            yield f"{name} is blank"
    for kind in dataset.manifest.labels:
        if any(
            route.label(index, kind, camera).shape[1::-1] != sizes_px[camera.id]
            for camera in rig.cameras
        ):
            yield f"{kind} is not of the rig's size"


def _step_faults(
    before: Measurement,
    jpegs_before: list[bytes],
    after: Measurement,
    jpegs_after: list[bytes],
    speeds_mps: list[float],
) -> Iterator[str]:
    if after.frame - before.frame != TICKS_PER_FRAME:
        yield f"it comes {after.frame - before.frame} ticks after the one before"
        return
    step_m = math.dist(before.pose[:2], after.pose[:2])
    steps_m = FRAME_STEP_S * np.abs([before.speed, *speeds_mps])
    slowest_m, fastest_m = steps_m.min(), steps_m.max()
    slack_m = STEP_ERROR_M + STEP_ERROR_SHARE * fastest_m
    if not slowest_m - slack_m <= step_m <= fastest_m + slack_m:
        yield f"the car moved {step_m:.1f} m at {after.speed:.1f} m/s"
    elif not math.isclose(after.speed, speeds_mps[-1], abs_tol=0.01):
        yield f"its speed is {after.speed:.1f} m/s, but {speeds_mps[-1]:.1f} in the ego motion"
    if step_m > MOVED_M and any(a == b for a, b in zip(jpegs_before, jpegs_after, strict=True)):
        yield "a picture repeats the one before, though the car moved"
