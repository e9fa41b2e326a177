"""Each label, on a scene built by hand."""

import math

import carla
import numpy as np
import pytest
from scenes import CANVAS, CENTRES_M, EXTENT, body, lane, plan, red_line

from data_collection.dataset.records import LaneLine, Measurement, StopLineLabel
from data_collection.lane_survey import lane_pieces
from pilot_core.frames import Pose
from pilot_sim.towns import Towns
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.town import Town
from planner.plan import Signal
from training.data.sampling import EpochSampler
from training.labels import futures, manoeuvre, rasters
from training.labels.lane_choice import LaneChooser


def middle_m(plane):
    return CENTRES_M[plane > 0].mean(axis=0)


def at(plane, x_m, y_m):
    return EXTENT.sample(plane, np.array([(x_m, y_m)]), -1)[0]


def test_lanes_are_drawn_in_the_ego_frame_with_the_distance_to_them():
    lanes = np.concatenate([lane(Pose(104, 60, math.pi / 2), 2), lane(Pose(900, 60, 0), 2)])
    near = LaneChooser(lanes, EXTENT).near(Pose(100, 50, math.pi / 2), 0.0)
    drivable = CANVAS.fill(near["corners_m"])
    assert (len(near), middle_m(drivable)) == (1, pytest.approx((11, -4), abs=0.3))
    off_road_m = rasters.OFF_ROAD_STEP_M * rasters.off_road(drivable, CANVAS)
    assert (at(off_road_m, 11, -4), at(off_road_m, 11, 2.1)) == (0, pytest.approx(4.1, abs=0.5))


def test_lanes_are_found_all_along_a_long_drive():
    chooser = LaneChooser(lane(Pose(-100, 0, 0), 1000), EXTENT)
    counts = {len(chooser.near(Pose(x_m, 0, 0), 0.0)) for x_m in (*range(1, 700, 14), 1)}
    assert len(counts) == 1


@pytest.mark.parametrize("grade", [0.0, 0.12, -0.12])
@pytest.mark.parametrize(("above_m", "counts"), [(6.0, False), (-6.0, False), (0.0, True)])
def test_a_road_over_or_under_the_cars_is_not_drivable_but_a_hill_is(grade, above_m, counts):
    own = lane(Pose(0, 0, 0), 48, z_m=300.0, grade=grade)
    crossing = lane(Pose(30, -20, math.pi / 2), z_m=300.0 + 30 * grade + above_m)
    beside = lane(Pose(0, -12, 0), 16, z_m=300.5, grade=grade)
    near = LaneChooser(np.concatenate([own, crossing, beside]), EXTENT).near(Pose(), 300.0)
    drivable = CANVAS.fill(near["corners_m"])
    assert [at(drivable, *at_m) for at_m in ((39, 0), (8, -12), (30, 12))] == [1, 1, counts]


def test_the_survey_gives_a_bridge_its_height():
    town = Town(Towns().file("TownCounty")).map
    lanes = lane_pieces(town)
    highest = lanes[lanes["z_m"].argmax()]
    on_top = town.get_waypoint(carla.Location(*highest["corners_m"].mean(axis=0).tolist(), 9.0))
    assert highest["z_m"] == pytest.approx(on_top.transform.location.z, abs=0.1)
    assert highest["z_m"] > 5.0
    (rear_left, rear_right, _, front_left), right = (
        highest["corners_m"],
        on_top.transform.get_right_vector(),
    )
    assert rear_right - rear_left == pytest.approx(
        on_top.lane_width * np.array([right.x, right.y]), abs=0.05
    )
    assert (front_left - rear_left) @ (right.y, -right.x) == pytest.approx(1.2, abs=0.05)


def test_a_leaning_cars_ground_hides_nothing():
    ground_m = np.mgrid[-30:30:0.3, -30:30:0.3].reshape(2, -1).T
    assert not rasters.risk(np.column_stack([ground_m, 0.07 * ground_m[:, 1]]), CENTRES_M).any()


def test_lane_lines_have_their_class_and_their_lanes_direction():
    lanes = np.concatenate(
        [
            lane(Pose(0, 0.1, 0)),
            lane(Pose(40, -7.9, math.pi), sides=(LaneLine.SOLID, LaneLine.NONE)),
        ]
    )
    classes, headings = rasters.lane_lines(lanes, CANVAS)
    across = [at(classes, 20.2, y_m) for y_m in (0.1, -1.9, 2.1, 1.1, -5.9, -9.9)]
    assert across == [LaneLine.CENTRE, LaneLine.SEPARATOR, LaneLine.BOUNDARY, 0, LaneLine.SOLID, 0]
    assert (at(headings, 20.2, 0.1), at(headings, 20.2, -7.9)) == (0, rasters.TURN_STEPS / 2)


def test_risk_is_the_shadow_of_a_tall_body_and_not_of_a_kerb():
    wall_m = [(10, y_m, 1.2) for y_m in np.arange(2, 4, 0.05)]
    kerb_m = [(10, y_m, 0.15) for y_m in np.arange(-4, -2, 0.05)]
    risk = rasters.risk(np.array(wall_m + kerb_m), CENTRES_M)
    assert [at(risk, *place) for place in ((20, 6), (5, 1.5), (20, 0), (20, -6))] == [1, 0, 0, 0]


def test_the_distribution_ends_with_the_waypoints_and_the_route_goes_on():
    nearness, route = rasters.distribution(plan(3), CANVAS), rasters.route(plan(3), CANVAS)
    assert (at(nearness, 6, 0.1), at(nearness, 6, 1.1), at(nearness, 30, 0)) == (
        255,
        pytest.approx(155, abs=2),
        0,
    )
    assert (at(route, 30, 0), at(route, 30, 2)) == (1, 0)


def test_the_stop_line_lies_across_the_path():
    bar = rasters.stop_line(red_line(10), plan(3, math.pi / 2), CANVAS)
    assert middle_m(bar) == pytest.approx((0, 10), abs=0.3)
    assert np.ptp(CENTRES_M[bar > 0], axis=0) == pytest.approx((3, 1), abs=0.5)


def test_futures_are_what_was_recorded_and_then_go_on_at_the_last_velocity():
    now = [
        body(1, 12, 4, half_m=0.2, velocity_mps=(0, -2)),
        body(2, -8, 0, velocity_mps=(9, 0)),
        body(3, 20, 0, tall_m=0.03),
    ]
    # Half a metre on, the ego sees that the walker has turned to go its way.
    later = [body(1, 11.5, 3.5, half_m=0.2, velocity_mps=(4, 0))]
    follower, walker = futures.futures_of(
        [(Pose(7, 7, 1), now), (Pose(*Pose(7, 7, 1).to_parent((0.5, 0)), 1), later)]
    )
    assert walker[[0, 1, 5], :2] == pytest.approx(np.array([(12, 4), (12, 3.5), (16, 3.5)]))
    assert follower[-1, :2].tolist() == [-8, 0]


def test_occupancy_moves_with_a_walker_whose_cells_are_marked_as_small():
    bodies = futures.futures_of(
        [(Pose(), [body(1, 12, 4, half_m=0.2, velocity_mps=(0, -2)), body(2, -5, 9)])]
    )
    small, occupancy = rasters.occupancy(bodies, CANVAS)
    assert middle_m(occupancy[3] & small) == pytest.approx((12, 1), abs=0.15)
    assert (at(occupancy[0], -5, 9), at(small, -5, 9), at(occupancy[3], 12, 4)) == (1, 0, 0)


@pytest.mark.parametrize(
    ("speed_mps", "driven", "line", "boxes", "expected"),
    [
        (5, plan(5), None, [], {"goes_straight"}),
        (3, plan(5, -0.4), None, [], {"speeds_up", "turns_left"}),
        (7, plan(5, 0.4), red_line(12), [], {"slows_down", "turns_right"}),
        (0, plan(0), red_line(6), [], {"stands", "stops_for_red"}),
        (0, plan(0), None, [body(1, 7, 0)], {"stands", "stops_for_obstacle"}),
    ],
)
def test_behaviours(speed_mps, driven, line, boxes, expected):
    found = manoeuvre.behaviours(speed_mps, driven, line, futures.futures_of([(Pose(), boxes)]))
    assert {name for name, does in found._asdict().items() if does} == expected


@pytest.mark.parametrize(
    ("pose", "is_on"),
    [(Pose(0, 0.2, 0), True), (Pose(0, 0.6, 0), False), (Pose(40, 0.2, math.pi), False)],
)
def test_only_a_path_that_is_nearly_on_a_centre_line_of_its_own_way_is_held_to_it(pose, is_on):
    centre_m, found = manoeuvre.centreline(plan(5), rasters.centre_segments_m(lane(pose)))
    assert (found[10], centre_m[10].tolist()) == (is_on, pytest.approx((11, pose.y_m), abs=1e-4))


def test_a_lamp_marks_the_image_token_that_shows_it(config):
    line = StopLineLabel(distance_m=20, signal=Signal.RED, faces_m=[(20, 2.5, 2.7)])
    assert manoeuvre.lamp_tokens(line, np.eye(3), config).tolist() == [6 * 32 + 18, -1, -1, -1]


def test_a_lamp_is_marked_where_a_pitching_camera_sees_it(config):
    body = Pose3d(5, 6, 7, pitch_deg=-4.0, yaw_deg=70.0, roll_deg=3.0)
    stored = Measurement.model_construct(ego_matrix=body.matrix().tolist())
    lamp_m = np.array([20, 2.5, 2.7])
    world_m = (*body.to_parent_xy(*lamp_m[:2]), body.z + lamp_m[2], 1.0)
    seen_m = (np.linalg.inv(body.matrix()) @ world_m)[:3]

    def tokens(at_m, body_from_ego):
        line = StopLineLabel(distance_m=20, signal=Signal.YELLOW, faces_m=[tuple(at_m)])
        return manoeuvre.lamp_tokens(line, body_from_ego, config).tolist()

    assert stored.body_from_ego @ lamp_m == pytest.approx(seen_m)
    assert (
        tokens(lamp_m, stored.body_from_ego)
        == tokens(seen_m, np.eye(3))
        != tokens(lamp_m, np.eye(3))
    )


def test_rare_situations_are_drawn_more_often_and_devices_share_an_epoch():
    kinds = manoeuvre.Situation
    situations = np.repeat([kinds.CRUISING, kinds.WAITING, kinds.YELLOW], [900, 900, 100])
    first, second = (
        list(EpochSampler(situations, 0, lambda: (0, 0), True, rank, 2)) for rank in range(2)
    )
    counts = np.bincount(situations[[index for index, _ in first + second]])
    assert counts[[kinds.WAITING, kinds.YELLOW]] / counts[kinds.CRUISING] == pytest.approx(
        (0.5, 1 / 3), abs=0.01
    )
    assert len({seed for _, seed in first + second}) == len(situations)
