"""`bench unreal`, on recordings that the tests lay out themselves."""

import json
import math

import carla
import cv2
import numpy as np
import pytest
from support import EXAMPLES, carla_pilot

from carla_pilot.bench.unreal.drive import measure_drive, sideways_error_m
from carla_pilot.bench.unreal.lights import judge
from carla_pilot.bench.unreal.remounting import Remounting
from data_collection.episodes.extras import put
from data_collection.episodes.grounds import Grounds, town_data
from data_collection.episodes.sensing import LocalSensors
from data_collection.unreal.lamp_colours import lamp_colour
from data_collection.unreal.town01_drive import BONNET_FROM_ROW, DRIVE_RIG, Town01Drive
from data_collection.unreal.yolo import LabelledLight, YoloFolder
from leaderboard_configs import SHIPPED_WEIGHTS
from pilot_core.errors import InputError
from pilot_core.route_files import Route
from pilot_eval.builtin.tracing import trace
from pilot_sim.towns import DEFAULT_TOWN, Towns
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.signals import Colour
from planner.plan import Signal
from policy.lights import SeenLight
from policy.rig import Camera
from policy.weights import load_model

NAMES = "names: [car, traffic_light_green, traffic_light_orange, RedLight, traffic light, red car]"
LAMPS_RGB = {Signal.RED: (255, 20, 30), Signal.YELLOW: (250, 230, 40), Signal.GREEN: (20, 240, 60)}


def head(colour):
    picture = np.full((30, 12, 3), 25, np.uint8)
    if colour:
        cv2.circle(picture, (6, 5 + 10 * list(LAMPS_RGB).index(colour)), 3, LAMPS_RGB[colour], -1)
    return picture


def yolo_folder(root, labels, images="valid/images", names=("data.yaml", NAMES), picture=None):
    if picture is None:
        picture = np.full((100, 200, 3), 120, np.uint8)
        picture[35:65, 94:106] = head(Signal.YELLOW)
    labels_folder = root / images.replace("images", "labels")
    for folder in (root / images, labels_folder):
        folder.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(root / images / "a.b.PNG"), picture[..., ::-1])
    (labels_folder / "a.b.txt").write_bytes(labels.encode())
    (root / names[0]).write_bytes(names[1].encode())
    return root


def lights_in(folder):
    opened = YoloFolder(folder)
    return [light for path in opened.paths for light in opened.read(path)[1]]


@pytest.mark.parametrize("colour", [*LAMPS_RGB, None])
def test_a_lights_colour_is_read_off_its_lamp(colour):
    assert lamp_colour(head(colour)) == colour


def test_a_red_lamp_that_blooms_to_yellow_is_red():
    picture = head(None)
    cv2.circle(picture, (6, 8), 5, LAMPS_RGB[Signal.RED], -1)
    cv2.circle(picture, (6, 8), 3, LAMPS_RGB[Signal.YELLOW], -1)
    assert lamp_colour(picture) == Signal.RED


@pytest.mark.parametrize(
    ("images", "given"),
    [("valid/images", ""), ("valid/images", "valid"), ("images/val", "images/val"), ("all", "all")],
)
def test_each_usual_layout_is_read(tmp_path, images, given):
    boxes = [f"{kind} 0.5 0.5 0.06 0.3" for kind in range(6)]
    outline = "1 0.47 0.35 0.53 0.35 0.53 0.65 0.47 0.65"
    yolo_folder(tmp_path, "\ufeff" + "\r\n".join([*boxes, "", outline]), images)
    lights = lights_in(tmp_path / given)
    assert [light.colour.name for light in lights] == ["GREEN", "YELLOW", "RED", "YELLOW", "GREEN"]
    assert np.allclose([light.box_px for light in lights], (94, 35, 106, 65))


@pytest.mark.parametrize(
    "names", [("classes.txt", "car\r\nred\r\n"), ("set.yml", "names: {0: car, 1: Red-Light}")]
)
def test_classes_are_named_in_either_way(tmp_path, names):
    (light,) = lights_in(yolo_folder(tmp_path, "1 0.5 0.5 0.1 0.1", names=names))
    assert light.colour == Signal.RED


@pytest.mark.parametrize(
    ("labels", "names", "cause"),
    [
        ("1 100 50 12 30", ("data.yaml", NAMES), "Line 1 of .* in shares of the picture's size"),
        ("1 .5 .5 .1 .1\nred .5 .5 .1 .1", ("data.yaml", NAMES), "Line 2 of .* not a class and a"),
        ("9 .5 .5 .1 .1", ("data.yaml", NAMES), "the class 9, which has no name"),
        ("0 .5 .5 .1 .1", ("data.yaml", "names: [street light]"), "None of the classes"),
        ("0 .5 .5 .1 .1", ("notes.md", ""), "does not name its classes"),
    ],
)
def test_bad_labels_are_refused_with_their_cause(tmp_path, labels, names, cause):
    with pytest.raises(InputError, match=cause):
        lights_in(yolo_folder(tmp_path / "a" / "b", labels, names=names))


def test_a_light_is_read_as_the_surest_that_is_seen_in_its_own_box():
    labels = [
        LabelledLight((10, 10, 20, 40), Signal.RED),
        LabelledLight((24, 10, 28, 20), Signal.GREEN),
        LabelledLight((50, 10, 60, 40), Signal.YELLOW),
        LabelledLight((80, 10, 90, 40), None),
    ]
    seen = [
        SeenLight(15, 15, Signal.GREEN, 0.9),
        SeenLight(15, 30, Signal.RED, 0.6),
        SeenLight(23, 15, Signal.GREEN, 0.5),
        SeenLight(85, 15, Signal.RED, 0.9),
        SeenLight(55, 46, Signal.YELLOW, 0.9),
    ]
    assert judge(labels, seen, 5.0) == {
        **{"lit": 3, "found": 2, "right": 1, "tall": 2},
        **{"red": 1, "red as green": 1, "false": 1, "unlit": 1},
    }


def test_the_ground_keeps_its_place_under_another_rig(config):
    spot_m, remounting = np.array([[7.0, 1.0, 0.0]]), Remounting(DRIVE_RIG, config.rig, 124)
    recorded = [np.zeros((144, 256, 3), np.uint8) for _ in DRIVE_RIG.cameras]
    u_px, v_px = DRIVE_RIG.project(DRIVE_RIG.cameras[0], spot_m)[0][0].astype(int)
    recorded[0][v_px, u_px] = 255
    front = remounting.pictures(recorded)[0][..., 0]
    found_px = np.add(np.unravel_index(front.argmax(), front.shape)[::-1], 0.5)
    assert found_px == pytest.approx(config.rig.project(config.rig.cameras[0], spot_m)[0][0], abs=1)
    assert remounting.shows(np.array([(7.0, 1.0), (2.0, 0.0), (-5.0, 0.0)])).tolist() == [1, 0, 0]
    assert v_px < BONNET_FROM_ROW


def test_the_paths_error_is_across_the_true_path():
    true_m = np.arange(1, 41)[:, None] * np.array([0.6, 0.8])
    assert sideways_error_m(1.2 * true_m, true_m) == pytest.approx(0.0)
    assert sideways_error_m(true_m + np.array([0.4, -0.3]), true_m) == pytest.approx(0.5)


def photographer(rig, route):
    data = town_data(Towns().file(DEFAULT_TOWN))
    world = Grounds(data, 0).restart(trace(data.town.map, route), None)
    car = world.place_ego()
    cameras = LocalSensors(car, [*map(rig.camera_spec, rig.cameras)], 0)

    def pictures_bgr(pose):
        put(car.body, pose, 0.0)
        world.tick_sensors()
        readings = cameras.read(True, False)
        return {camera.id: readings[camera.id][1][..., :3].copy() for camera in rig.cameras}

    return world, pictures_bgr


STRAIGHT = Route("0", DEFAULT_TOWN, [(215, -280, 0), (215, -340, 0)])


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Our own renders, in the layout of the recorded drive."""
    folder, (world, pictures_bgr) = (
        tmp_path_factory.mktemp("drive"),
        photographer(DRIVE_RIG, STRAIGHT),
    )
    lane = world.get_map().get_waypoint(carla.Location(215, -280))
    for name in ("measurements", *(camera.id for camera in DRIVE_RIG.cameras)):
        (folder / name).mkdir()
    for index in range(8):
        at, yaw_deg = lane.transform.location, lane.transform.rotation.yaw
        values = {"x": -at.y, "y": at.x, "theta": math.radians(yaw_deg + 90), "speed": 6.0}
        (folder / f"measurements/{index:04}.json").write_text(str(values | {"brake": False}))
        for name, bgr in pictures_bgr(Pose3d(at.x, at.y, at.z, yaw_deg=yaw_deg)).items():
            cv2.imwrite(str(folder / name / f"{index:04}.png"), bgr)
        (lane,) = lane.next(3.0)
    return folder


def test_a_recording_of_our_own_renders_shows_no_gap_and_a_black_one_does(recording, tmp_path):
    model, town = load_model(SHIPPED_WEIGHTS), Towns().file(DEFAULT_TOWN)
    drive = Town01Drive(recording)
    figures = measure_drive(model, drive, town, tmp_path)
    assert figures["drivable_iou_rendered"] > 0.7
    assert figures["drivable_iou_ratio"] == pytest.approx(1.0, abs=0.03)
    assert figures["path_error_real_m"] < 0.3
    assert (tmp_path / "drive/0000.png").is_file()

    drive.pictures = lambda _: [np.zeros((144, 256, 3), np.uint8)] * 3
    assert measure_drive(model, drive, town, None)["drivable_iou_ratio"] < 0.8


def test_the_command_finds_a_rendered_red_light_in_a_picture_of_another_size(tmp_path):
    camera = Camera(
        id="rgb", x_m=0, y_m=0, z_m=2, yaw_deg=0, fov_deg=90, width_px=500, height_px=180
    )
    rig = DRIVE_RIG.model_copy(update={"cameras": (camera,)})
    world, pictures_bgr = photographer(rig, STRAIGHT)
    light = world.inner.lights[0]
    light.colour, trigger = Colour.RED, light.triggers[0]
    ego = trigger.compose(Pose3d(-10.0))
    heads_m = np.array([(*ego.to_local_xy(at.x, at.y), at.z - ego.z) for at in light.heads()])
    pixels, seen = rig.project(camera, heads_m)
    labels = "\n".join(f"3 {u / 500} {v / 180} 0.02 0.12" for u, v in pixels[seen])
    folder = yolo_folder(tmp_path, labels, picture=pictures_bgr(ego)["rgb"][..., ::-1])

    figures = json.loads(carla_pilot("bench", "unreal", "--lights", folder, "--json").stdout)
    assert figures["lights"] == figures["red_lights"] == seen.sum() > 0
    assert figures["lights_right"] > 0
    assert (figures["red_read_as_green"], figures["false_lights"]) == (0, 0)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "Give --lights, --drive or both"),
        (("--lights", EXAMPLES), "has no labelled picture"),
        (("--drive", EXAMPLES), "has no measurements/0000.json"),
    ],
)
def test_the_command_names_what_is_missing(arguments, cause):
    ended = carla_pilot("bench", "unreal", *arguments)
    assert ended.returncode == 2
    assert cause in " ".join(ended.stderr.split())
