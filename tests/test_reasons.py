"""The words that the report finds for staged scenes."""

import carla
import pytest
from logged_scenes import LoggedScene

from pilot_core.road_options import RoadOption
from pilot_eval.builtin.criteria import place
from pilot_eval.report.reasons import events_of
from pilot_eval.scoring.records import Drive

CAR = "vehicle.audi.tt"
BEFORE_A_LIGHT_Y_M = -229.0


@pytest.fixture
def scene(world, tmp_path):
    return LoggedScene(world, tmp_path)


def events(scene, status="Completed", **messages):
    scores = {"score_route": 100, "score_penalty": 1, "score_composed": 100}
    infractions = {kind: [message] for kind, message in messages.items()}
    drive = Drive(route_id="0", status=status, infractions=infractions, scores=scores)
    return events_of(drive, scene.witnessed())


def collision_message(other, where):
    what = f"type={other.type_id} and id={other.id}"
    return f"Agent collided against object with {what} at {place(where.location)}"


def test_a_side_swipe_of_the_standing_ego_comes_before_the_lanes_that_it_left(scene):
    scene.play(1.9, {scene.add(CAR, -16, -3.2, 5): 10})
    scene.ego.set_transform(scene.place(1, 1.5))
    scene.play(0.5)
    message = "Agent went outside its route lanes for about 2 meters (4.0% of the completed route)"
    hit, astray = events(scene, outside_route_lanes=message)
    assert hit.text == f"Was hit by a vehicle ({CAR})"
    assert hit.reason.startswith(
        "A car, coming from behind on the left at 36 km/h, side-swiped the ego's "
    )
    assert hit.reason.endswith("The ego was standing. The evaluator did not count this collision.")
    assert astray.text == "Drove outside its lanes for 4% of the way after being hit"
    assert f"the collision at {hit.time_s:.1f} s" in astray.reason


@pytest.mark.parametrize(
    ("start", "speeds_mps", "text", "reason"),
    [
        (
            (12, 0, 0),
            (10, 0),
            "Hit a vehicle",
            "The ego was driving at 36 km/h. Its front hit the rear of a car, which was standing.",
        ),
        (
            (-10, 0, 0),
            (5, 10),
            "Was hit by a vehicle",
            "A car, coming from behind at 36 km/h, hit the ego's rear. "
            "The ego was driving at 18 km/h.",
        ),
        (
            (5, -8, 90),
            (5, 5),
            "Was hit by a vehicle",
            "A car, crossing from the left at 18 km/h, hit the ego's left side. "
            "The ego was driving at 18 km/h.",
        ),
        (
            (20, 0, 180),
            (5, 10),
            "Hit a vehicle",
            "The ego was driving at 18 km/h. "
            "It and a car, oncoming at 36 km/h, ran into each other at its front.",
        ),
        (
            (-9, 0, 0),
            (-5, 0),
            "Hit a vehicle",
            "The ego was reversing at 18 km/h. "
            "Its rear hit the front of a car, which was standing.",
        ),
    ],
)
def test_a_collision_says_who_hit_whom(scene, start, speeds_mps, text, reason):
    other, touches = scene.add(CAR, *start), []
    blueprint = scene.world.get_blueprint_library().find("sensor.other.collision")
    sensor = scene.world.spawn_actor(blueprint, carla.Transform(), scene.ego)
    sensor.listen(lambda touch: touches.append(touch.transform))
    scene.play(1.5, dict(zip((scene.ego, other), speeds_mps, strict=True)))
    sensor.stop()
    (event,) = events(scene, collisions_vehicle=collision_message(other, touches[0]))
    assert (event.text, event.reason, event.other_id) == (f"{text} ({CAR})", reason, other.id)


def test_an_open_door_is_named(scene):
    parked = scene.add("vehicle.mini.cooper_s_2021", 12, 2.4)
    scene.play(0.1)
    parked.open_door(carla.VehicleDoor.FL)
    scene.play(1.5, {scene.ego: 10})
    (event,) = events(scene, collisions_vehicle=collision_message(parked, scene.place(10)))
    assert event.reason.endswith("Its front hit the open door of a car, which was standing.")


def test_a_corner_that_is_cut_is_not_taken_for_leaving_the_lane(scene):
    scene.route[:20] = [(at, RoadOption.RIGHT) for at, _ in scene.route[:20]]
    for ahead_m, right_m in ((5, 2.5), (20, 0), (30, -1.5)):
        scene.ego.set_transform(scene.place(ahead_m, right_m))
        scene.play(0.2)
    (event,) = events(scene, outside_route_lanes="Agent went outside its route lanes")
    assert event.reason == "The ego got 1.5 m away from its route."


def test_a_near_miss_is_no_event(scene):
    scene.play(2, {scene.add(CAR, -10, -2.1): 10})
    assert events(scene) == []


def test_a_stuck_car_waited_for_a_gap_to_pass_an_obstacle(scene):
    scene.add("vehicle.ford.ambulance", 13)
    oncoming = [scene.add(CAR, ahead_m, -3.5, 180) for ahead_m in (25, 45)]
    scene.play(7, dict.fromkeys(oncoming, 5))
    (event,) = events(scene, status="Failed - TickRuntime")
    assert event.reason == (
        "The ego stood for 7 s: an emergency vehicle (vehicle.ford.ambulance) stood in its way "
        "throughout; traffic was passing beside that throughout. The agent chose to stay."
    )


def test_a_car_in_a_parking_bay_is_held_by_the_one_in_front(scene):
    scene.ego.set_transform(scene.place(0, 3))
    scene.add(CAR, 7.5, 3, up_m=0.5)
    scene.play(6)
    (event,) = events(scene, status="Failed - TickRuntime")
    assert f"a car ({CAR}) stood in its way throughout" in event.reason


def test_a_stuck_car_with_a_free_way_is_said_to_have_one(scene):
    scene.add(CAR, 8, -3.5, 180)
    scene.add(CAR, -7)
    scene.play(1, {scene.ego: 8})
    scene.play(6, {scene.ego: 0}, throttle=0.7)
    blocked = f"Agent got blocked at {place(scene.ego.get_location())}"
    (event,) = events(scene, vehicle_blocked=blocked)
    assert event.time_s == pytest.approx(1.05)
    assert "no vehicle, walker or prop was in its way, and no light held it" in event.reason
    assert event.reason.endswith("pressed the throttle throughout, so the car was wedged.")


def test_a_light_is_waited_for_and_then_run(world, tmp_path):
    scene = LoggedScene(world, tmp_path, BEFORE_A_LIGHT_Y_M)
    light, ahead_m = scene.light_ahead()
    scene.ego.set_transform(scene.place(ahead_m - 4))
    world.freeze_all_traffic_lights(True)
    light.set_state(carla.TrafficLightState.Green)
    scene.play(1)
    light.set_state(carla.TrafficLightState.Red)
    scene.play(5)
    scene.play(1.5, {scene.ego: 10})
    world.freeze_all_traffic_lights(False)
    ran = f"Agent ran a red light {light.id} at {place(light.get_location())}"
    waited, crossed = events(scene, route_timeout="Route timeout.", red_light=ran)
    assert "its light was red for 82% of that time" in waited.reason
    assert crossed.reason == (
        "The ego crossed the line at 36 km/h, when the light had been red for 5.7 s."
    )
