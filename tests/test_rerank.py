import numpy as np
import pytest
from scenes import EXTENT, plan

from pilot_core.frames import Pose
from planner.localisation import Motion
from planner.plan import Plan, Signal
from planner.prediction import PredictedScene, Prediction, Subscores
from planner.reranking.pooling import pooled
from planner.reranking.ranking import rerank
from planner.reranking.risk import OCCUPANCY_TIMES_S
from planner.tracking.tracker import Obstacles

X_M, Y_M = np.moveaxis(EXTENT.centres_m(0.5), -1, 0)


def choose(*plans, occupied=False, road=True, signal=Signal.NONE, line_m=30.0, motion=None, **more):
    """Earlier plans are more confident."""
    scene = PredictedScene(
        extent=EXTENT,
        drivable=np.broadcast_to(road, X_M.shape).astype(float),
        occupancy=np.broadcast_to(occupied, (len(OCCUPANCY_TIMES_S), *X_M.shape)).astype(float),
        signal=np.eye(len(Signal))[signal],
        stop_line_m=line_m,
        subscores=more.get("subscores", [Subscores()] * len(plans)),
    )
    prediction = Prediction(
        list(plans), np.array(more.get("confidences", [0.9, 0.1][: len(plans)])), scene
    )
    motion = motion or Motion(speed_mps=6.0, since_standstill_m=50.0)
    target_m = np.array(more.get("target_m", (40.0, 0.0)))
    return rerank(prediction, motion, target_m, more.get("creeps", False), more.get("tracked"))


def car(x_m, y_m, velocity_mps=(0, 0)):
    """Its long side lies along its velocity."""
    yaw_rad = np.arctan2(*np.nan_to_num(velocity_mps)[::-1])
    local_m = np.mgrid[-2.2:2.3:0.4, -0.9:1:0.3].reshape(2, -1).T
    cells_m = Pose(x_m, y_m, yaw_rad).to_parent(local_m)
    return Obstacles(cells_m, 0 * cells_m + velocity_mps, 0 * cells_m + (x_m, y_m))


def gates(candidates):
    return {candidate.name: candidate.failed_gates for candidate in candidates}


def test_sampling_reads_the_cell_under_a_point():
    field = ((X_M > 10) & (X_M < 11) & (Y_M > 2) & (Y_M < 3)).astype(float)
    points_m = np.array([(10.2, 2.9), (10.2, -2.9), (2.9, 10.2), (99, 0)])
    assert EXTENT.sample(field, points_m, outside=-1).tolist() == [1, 0, 0, -1]


def test_on_a_clear_road_confidence_decides_and_a_brake_is_still_offered():
    assert [c.name for c in choose(plan(6), plan(3))] == ["mode 0", "mode 1", "brake"]
    swapped = choose(plan(6), plan(3), confidences=[0.1, 0.9])
    assert [c.name for c in swapped] == ["mode 1", "mode 0", "brake"]


def test_modes_that_plan_alike_do_not_split_their_vote():
    plans = [plan(0), plan(5), plan(5.1), plan(2), plan(np.nan)]
    confidences = pooled(plans, np.array([0.4, 0.2, 0.25, 0.1, 0.05]))
    assert confidences == pytest.approx([0.4, 0.2, 0.45, 0.1, 0.05])


def test_confidence_cannot_buy_off_a_collision():
    candidates = choose(plan(6), plan(2), occupied=(X_M > 8) & (X_M < 13) & (abs(Y_M) < 1))
    assert candidates[0].name == "mode 1"
    assert gates(candidates)["mode 0"] == ["collides"]


@pytest.mark.parametrize("x_m", np.arange(2.75, 14, 1.5))
def test_nothing_small_slips_between_the_fields_times(x_m):
    walker = (abs(X_M - x_m) < 0.3) & (abs(Y_M) < 0.3)
    assert gates(choose(plan(8), occupied=walker))["mode 0"] == ["collides"]


def test_a_car_in_the_next_lane_is_no_collision():
    assert choose(plan(6), plan(2), occupied=(Y_M > 2) & (Y_M < 4))[0].name == "mode 0"


def test_a_plan_that_leaves_the_road_is_out():
    candidates = choose(plan(6, 0.5), plan(6), road=abs(Y_M) < 2)
    assert (candidates[0].name, gates(candidates)["mode 0"]) == ("mode 1", ["leaves the road"])


def test_a_car_that_is_off_the_road_may_drive_back():
    assert choose(plan(3, 0.5), road=Y_M > 2)[0].name == "mode 0"


@pytest.mark.parametrize(("signal", "waits_at_m"), [(Signal.RED, 9.5), (Signal.STOP_SIGN, 10.7)])
def test_a_plan_over_the_line_gives_way_to_one_that_stops_before_it(signal, waits_at_m):
    candidates = choose(plan(6), signal=signal, line_m=15.0)
    assert gates(candidates)["mode 0"] == ["crosses the stop line"]
    assert candidates[0].plan.travelled_m[-1] == pytest.approx(waits_at_m, abs=0.05)


@pytest.mark.parametrize(("speed_mps", "stops"), [(6.0, True), (12.0, False)])
def test_yellow_gates_the_line_unless_it_is_too_late_to_stop(speed_mps, stops):
    motion = Motion(speed_mps=speed_mps, since_standstill_m=50.0)
    candidates = choose(plan(speed_mps), signal=Signal.YELLOW, line_m=15.0, motion=motion)
    assert candidates[0].name == ("stop at line" if stops else "mode 0")
    assert gates(candidates)["mode 0"] == ["crosses the stop line"] * stops


def test_green_and_a_sign_already_obeyed_hold_nobody():
    assert choose(plan(6), signal=Signal.GREEN, line_m=15.0)[0].name == "mode 0"
    pulling_away = Motion(speed_mps=1.0, since_standstill_m=0.3)
    assert (
        choose(plan(3), signal=Signal.STOP_SIGN, line_m=4.0, motion=pulling_away)[0].name
        == "mode 0"
    )


@pytest.mark.parametrize("doubt", [{"collision": 0.9}, {"on_road": 0.1}, {"progress": 0.1}])
def test_the_scorer_can_overrule_a_slight_favourite(doubt):
    good = Subscores(0.0, 1.0, 1.0, 1.0)
    candidates = choose(
        plan(6), plan(5), confidences=[0.52, 0.48], subscores=[good._replace(**doubt), good]
    )
    assert candidates[0].name == "mode 1"


def test_the_route_breaks_a_tie():
    candidates = choose(plan(6, -0.6), plan(6, 0.6), confidences=[0.5, 0.5], target_m=(20, 20))
    assert candidates[0].name == "mode 1"


@pytest.mark.parametrize(
    "trouble", [{"plans": [plan(np.nan)]}, {"plans": [plan(6)], "occupied": True}]
)
def test_when_nothing_passes_the_car_brakes(trouble):
    best = choose(*trouble["plans"], occupied=trouble.get("occupied", False))[0]
    assert best.name == "brake"
    assert best.plan.is_finite
    assert best.plan.travelled_m[-1] < 3


@pytest.mark.parametrize(
    "other",
    [
        car(30, -3.5, (-10, 0)),
        car(14, 0, (6, 0)),
        car(-12, 0, (6, 0)),
        car(8, 3),
        car(9, 40, (0, -8)),
    ],
    ids=["oncoming", "leading", "following", "parked", "crossing later"],
)
def test_traffic_that_will_miss_changes_nothing(other):
    assert [c.name for c in choose(plan(6), tracked=other)] == ["mode 0", "brake"]


def test_it_gives_way_to_a_crossing_car_that_the_network_missed():
    candidates = choose(plan(6), plan(12), tracked=car(14, 24, (0, -12)))
    assert gates(candidates)["mode 0"] == ["meets a body"]
    assert gates(candidates)["mode 1"] == []  # racing would work too
    assert candidates[0].name.startswith("slow")
    assert candidates[0].plan.travelled_m[22] + 2.45 < 14 - 0.9


def test_it_does_not_come_to_rest_in_a_stream():
    stopping = Plan.along(plan(6).path_m, np.fmax(6 - 0.3 * np.arange(1, 41), 0))
    best = choose(stopping, tracked=car(8.5, 30, (0, -12)))[0]
    assert best.plan.travelled_m[-1] < stopping.travelled_m[-1] - 1


def test_when_it_is_too_late_to_give_way_it_drives_clear():
    candidates = choose(plan(6), tracked=car(1.5, 11.5, (0, -10)))
    assert all(gates(candidates).values())
    assert candidates[0].plan.speeds_mps.min() > 5.9


def test_a_standing_car_is_not_scared_into_moving():
    assert (
        choose(plan(0), plan(6), motion=Motion(), tracked=car(0, 20, (0, -9)))[0].name == "mode 0"
    )


def test_starting_takes_a_wider_gap_than_going_on():
    def failed(first_mps):
        speeds_mps = np.append([first_mps, 12 - first_mps], np.full(38, 6.0))
        crossing = Plan.along(plan(6).path_m, speeds_mps)
        return gates(choose(crossing, tracked=car(8, 27.5, (0, -10))))["mode 0"]

    assert (failed(6), failed(1)) == ([], ["meets a body"])


def test_it_steps_round_what_juts_into_the_lane():
    assert choose(plan(6), tracked=car(11, 1.7))[0].name == "left 0.5 m"
    jutting = (abs(X_M - 11) < 1) & (Y_M > 0.5) & (Y_M < 2)
    assert choose(plan(6), confidences=[0.99], occupied=jutting)[0].name == "left 0.5 m"


def test_it_brakes_for_a_walker_who_is_only_forecast_to_step_out():
    later = np.array([0, 0, 1, 1])[:, None, None] * ((abs(X_M - 9) < 1) & (Y_M > 0.5) & (Y_M < 2))
    assert choose(plan(6), occupied=later)[0].name == "brake"


def test_a_car_of_unknown_speed_counts_only_when_it_is_near():
    def failed(x_m, velocity_mps):
        return gates(choose(plan(6), tracked=car(x_m, 0, velocity_mps)))["mode 0"]

    assert failed(14, (0, 0)) == failed(8, (np.nan, np.nan)) == ["meets a body"]
    assert failed(14, (np.nan, np.nan)) == []


def test_it_outruns_a_follower_but_not_over_a_red_line():
    fast = car(-12, 0, (11, 0))
    assert choose(plan(6), tracked=fast)[0].name.startswith("hurry")
    best = choose(plan(6), tracked=fast, signal=Signal.RED, line_m=20.0)[0]
    assert best.name == "stop at line"


def test_it_lets_a_car_by_before_it_changes_lane():
    along_m = np.arange(1.0, 41)
    path_m = np.column_stack([along_m, np.interp(along_m, (8, 20), (0, -3.5))])
    changing = Plan.along(path_m, np.full(40, 5.0))
    motion = Motion(speed_mps=5.0)
    assert choose(changing, motion=motion, tracked=car(-9, 3.5, (9, 0)))[0].name == "mode 0"
    assert choose(changing, motion=motion, tracked=car(-9, -3.5, (9, 0)))[0].name.startswith("slow")


def test_a_stuck_car_does_not_creep_into_what_only_the_lidar_sees():
    best = choose(plan(0), motion=Motion(), creeps=True, tracked=car(7, 0))[0]
    assert best.plan.travelled_m[-1] == 0


def test_a_long_wait_favours_a_plan_that_goes():
    def chosen(creeps):
        doubted = [Subscores(), Subscores(collision=0.9)]
        options = {"confidences": [0.3, 0.7], "subscores": doubted, "creeps": creeps}
        return choose(plan(0), plan(5), motion=Motion(), **options)[0].name

    assert (chosen(False), chosen(True)) == ("mode 0", "mode 1")


def test_a_stuck_car_creeps_only_where_nothing_is_or_soon_will_be():
    def chosen(occupied):
        return choose(plan(0), occupied=occupied, motion=Motion(), creeps=True)[0].name

    ahead = (abs(X_M - 7) < 0.5) & (abs(Y_M) < 1)
    assert chosen(Y_M > 2) == "creep"
    assert chosen(ahead) == chosen(0.3 * ahead) == "mode 0"
    assert chosen(np.array([0, 0, 0, 1])[:, None, None] * ahead) == "mode 0"


def test_creeping_does_not_hold_back_a_policy_that_pulls_away():
    assert "creep" not in gates(choose(plan(5), motion=Motion(), creeps=True))


def test_the_blind_baseline_creeps_too():
    standing = Prediction([plan(0)], np.array([0.99]))
    assert rerank(standing, Motion(), np.array((40.0, 0.0)), True)[0].name == "creep"
