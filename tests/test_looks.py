"""Varied looks: each effect is where it should be, and no label changes."""

import itertools

import numpy as np
import pytest

import carla_pilot as cp
from data_collection.dataset.store import DatasetFolder
from data_collection.unreal.lamp_colours import lamp_colour
from pilot_sim.looks.blotches import blotch_pattern
from pilot_sim.looks.glow import draw_glow
from pilot_sim.looks.lens import developed
from pilot_sim.looks.look import Look
from pilot_sim.looks.night import light_the_night
from pilot_sim.looks.restyling import _places_m
from pilot_sim.looks.shadows import cast_shadows
from pilot_sim.looks.water import reflect
from pilot_sim.scene.mesh import UP, box, join, polygon, rectangle
from pilot_sim.scene.signage import LAMP_COLOURS
from pilot_sim.scene.textures import Material
from pilot_sim.sensors.lighting import lighting_for
from pilot_sim.sensors.rasteriser import rasterise
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.signals import Colour
from pilot_sim.world.tags import Tag
from pilot_sim.world.weather import Weather
from pilot_sim.world.world import World

GREY = (90, 90, 90)


def ground_view(camera, *others):
    road = polygon(rectangle(-60, 60, 60, 0.0), UP, GREY).tagged(Tag.ROAD)
    mesh = join([road.placed(Pose3d(camera.x, camera.y)), *others])
    seen, inverse_depth = rasterise(mesh.triangles_m, np.linalg.inv(camera.matrix()), 300, 300, 100)
    places_m, gains = _places_m(inverse_depth, camera.matrix(), 100), np.ones_like(inverse_depth)

    def gain_at(x_m, y_m):
        return gains.flat[np.linalg.norm(places_m - (x_m, y_m, 0), axis=2).argmin()]

    return mesh, seen, places_m, gains, gain_at


@pytest.mark.parametrize(("azimuth_deg", "shaded_y_m"), [(90, -3.0), (270, 3.0)])
def test_a_shadow_falls_away_from_the_sun_and_is_as_long_as_its_caster(azimuth_deg, shaded_y_m):
    camera, post = Pose3d(z=6.0), box((12, 0, 2), (1, 0.2, 2), GREY).tagged(Tag.WALL)
    mesh, seen, places_m, gains, gain_at = ground_view(camera, post)
    light = lighting_for(Weather(sun_azimuth_deg=azimuth_deg, sun_altitude_deg=45))
    cast_shadows(gains, places_m, seen, mesh, camera, light)
    sun = light.direct_rgb[1] * np.sqrt(0.5)
    assert gain_at(12, shaded_y_m) == pytest.approx(light.ambient / (light.ambient + sun))
    assert gain_at(12, -shaded_y_m) == gain_at(12, 1.7 * shaded_y_m) == gain_at(9, shaded_y_m) == 1


def test_at_night_the_ground_is_bright_under_a_street_lamp_and_before_the_car(town):
    scenery = World(town, 0, itertools.count(1)).scenery
    pole = next(it for it in scenery.near(Pose3d(215, -280), 90) if it.blueprint.shape == "pole")
    (x_m, y_m), look = (pole.pose.x, pole.pose.y), Look.drawn(0)._replace(night_gain=0.2)
    car, camera = Pose3d(x_m - 15, y_m), Pose3d(x_m - 15, y_m, 6.0)

    _, seen, places_m, gains, gain_at = ground_view(camera)
    lamps = look._replace(street_lamp_gain=2.0, headlamp_gain=0.0)
    light_the_night(gains, places_m, seen, (camera, car), scenery, lamps, 1.0)
    assert gain_at(x_m, y_m) > 2.1 > 2 * gain_at(x_m - 9, y_m)

    gains[:] = 1
    beams = look._replace(street_lamp_gain=0.0, headlamp_gain=2.0)
    light_the_night(gains, places_m, seen, (camera, car), scenery, beams, 1.0)
    assert gain_at(x_m - 6, y_m) == pytest.approx(0.2 + 2 / 1.25, abs=0.05)
    assert gain_at(x_m - 6, y_m + 6) == pytest.approx(0.2)


def test_a_wet_road_mirrors_a_lamp_about_the_foot_of_its_pole():
    bgr, is_ground = np.zeros((60, 1, 3), np.float32), np.arange(60)[:, None] >= 30
    bgr[14:20] = 255
    reflect(bgr, is_ground, np.zeros((60, 1, 3), np.float32), blotch_pattern(), 1.0, 1.0)
    assert np.flatnonzero(bgr[30:, 0, 0]).mean() == pytest.approx(12.5, abs=3)


@pytest.mark.parametrize("colour", LAMP_COLOURS)
def test_a_lamp_keeps_its_colour_in_every_look(colour):
    seen, row = np.full((30, 12), -1, np.int32), 4 + 10 * (colour - Colour.RED)
    seen[row : row + 2, 5:7] = 0
    paint = np.array([(*LAMP_COLOURS[colour], Material.GLOWING)], np.uint8)
    for seed in range(100):
        look, bgr = Look.drawn(seed), np.full((30, 12, 3), 60, np.float32)
        bgr[seen == 0] = paint[0, 2::-1]
        draw_glow(bgr, seen, paint, look.glow_gain, look.glow_spread)
        rgb = developed(bgr, look.lens, np.random.default_rng(seed))[..., 2::-1].copy()
        assert lamp_colour(rgb).name == colour.name


def test_looks_change_every_picture_and_no_label(tmp_path):
    def route_with(name, share):
        options = {"frames": 4, "label": ["semantics"], "set": {"varied_looks": share}}
        cp.pose(out=tmp_path / name, **options)
        (route,) = DatasetFolder.open(tmp_path / name).all_routes()
        return route

    plain, varied, again = route_with("plain", 0), route_with("varied", 1), route_with("again", 1)
    for index in range(4):
        assert varied.all_jpegs(index) == again.all_jpegs(index)
        assert not set(varied.all_jpegs(index)) & set(plain.all_jpegs(index))
        assert varied.boxes(index) == plain.boxes(index)
    labels = [
        [path.read_bytes() for path in sorted(route.path.glob("semantics*/*"))]
        for route in (plain, varied)
    ]
    assert labels[0] == labels[1] != []
