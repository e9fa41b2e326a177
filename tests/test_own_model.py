"""A user's model, through the trainer, a weights file and the agent."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from own_models import Cruiser, Remembering, TakesALabelsName
from support import EXAMPLES, carla_pilot, drive, faults

import carla_pilot as cp
from agent.gates import gates_off, lacking_in, may_creep
from carla_pilot.lookup import read_preset
from leaderboard_configs import SHIPPED_WEIGHTS
from pilot_core.overrides import overridden
from pilot_core.route_files import Route, Scenario, write_routes
from policy.checking import checked
from policy.inference import StreamingPredictor, predictor_for
from policy.made_up import made_up_observation
from policy.model_files import ModelFile
from policy.predictor import Predictor
from policy.weights import load_model, read_weights, save_model
from training import start
from training.data.sources import fitted_to

MODELS = Path(__file__).with_name("own_models.py")
CRUISER = f"{MODELS}:Cruiser"
pytestmark = pytest.mark.usefixtures("as_a_new_user")


@pytest.fixture(scope="module")
def cruiser_weights(config, tmp_path_factory):
    path = tmp_path_factory.mktemp("cruiser") / "weights.safetensors"
    save_model(Cruiser(config), path, is_users=True)
    return path


def decisions(run):
    entries = map(json.loads, (run / "routes/0000/drive.jsonl").read_text().splitlines())
    return [entry for entry in entries if "chosen" in entry]


def test_a_loss_counts_by_its_weight_and_the_weights_file_keeps_the_settings(dataset, tmp_path):
    changes = {"policy.model.start_mps": 20, "driving.learning_rate": 0.2}
    speeds_mps = {}
    for weight in (0, 1000):
        given = changes | {"driving.loss_weights.hurry": weight}
        out = tmp_path / str(weight)
        weights = cp.train(dataset.root, model=CRUISER, out=out, set=given, epochs=1, batch_size=8)
        model = load_model(weights, ModelFile.find(CRUISER))
        speeds_mps[weight] = model.speed_mps.item()
    assert 10 < speeds_mps[0] < 19.5 < 20.5 < speeds_mps[1000] < 30
    assert json.loads((out / "run.json").read_text())["training"]["loss_weights"] == {"hurry": 1000}
    # The running average must leave both of these as they are.
    assert (model.mask.tolist(), model.indices.tolist()) == ([0, -np.inf], list(range(1000)))


def test_a_misspelt_loss_is_refused_and_leaves_the_folder_free(dataset, tmp_path):
    for name in ("sped", "hury"):
        with pytest.raises(cp.InputError, match=f"names {name}, but the losses are speed, hurry"):
            cp.train(
                dataset.root, model=CRUISER, out=tmp_path, set=f"driving.loss_weights.{name}=2"
            )


def test_a_lone_plan_is_kept_from_a_parked_car_by_the_tracks(cruiser_weights, tmp_path, capsys):
    """The model would drive straight into it."""
    parked = Scenario("ParkedObstacle", (215, -282, 0), -90.0, {"distance": {"value": "20"}})
    write_routes(
        tmp_path / "r.xml",
        [Route("0", "TownPilot", [(215, -280, 0), (215, -320, 0)], [], [parked])],
    )
    hits = {}
    for name, without in (("whole", None), ("bare", "reranking")):
        results = cp.evaluate(
            routes=tmp_path / "r.xml",
            model=CRUISER,
            weights=cruiser_weights,
            without=without,
            out=tmp_path / name,
        )
        hits[name] = faults(results.records[0]).get("collisions_vehicle", 0)
    assert hits["whole"] == 0 < hits["bare"]
    gates = {
        g for d in decisions(tmp_path / "whole") for c in d["candidates"] for g in c["failed_gates"]
    }
    assert gates == {"meets a body"}
    off = ["leaves the road", "collides", "crosses the stop line"]
    assert json.loads((tmp_path / "whole/run.json").read_text())["gates_off"] == off
    assert 'gates are off, for lack of what they read: "leaves the road"' in capsys.readouterr().out


@pytest.mark.parametrize(
    ("parts", "off", "creeps"),
    [
        (None, 3, False),
        ({"occupancy": torch.zeros(4, 8, 8)}, 2, False),
        ({"occupancy": torch.zeros(4, 8, 8), "signal": torch.eye(5)[0]}, 2, False),
        ({"occupancy": torch.zeros(4, 8, 8), "signal": torch.eye(5)[0], "stop_line_m": 9}, 1, True),
    ],
)
def test_gates_and_creeping_follow_the_parts_of_the_scene_that_are_given(
    config, parts, off, creeps
):
    scene = parts and cp.PredictedScene(config.extent, **parts)
    prediction = checked(cp.Prediction([cp.Plan.from_waypoints(np.zeros((40, 2)))], scene=scene))
    assert len(gates_off(config.rig, lacking_in(prediction))) == off
    assert may_creep(config.rig, prediction) == creeps


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"occupancy": np.zeros((1, 8, 8))}, r"occupancy has the shape \(4, rows, columns\)"),
        ({"subscores": [cp.Subscores()] * 2}, "2 subscores, but there are 1 plans"),
    ],
)
def test_a_scene_of_the_wrong_shape_is_named(config, parts, message):
    plans = [cp.Plan.from_waypoints(np.zeros((40, 2)))]
    with pytest.raises(cp.InputError, match=message):
        checked(cp.Prediction(plans, scene=cp.PredictedScene(config.extent, **parts)))


def test_it_keeps_the_datasets_sensors_whatever_the_preset(dataset):
    blind = read_preset("blind").policy
    assert fitted_to([dataset], blind, Cruiser).rig == dataset.rig
    assert fitted_to([dataset], blind, cp.PresetModel).rig.lidar is None


def test_an_edit_to_what_it_imports_is_loaded(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "my_sizes.py").write_text("WIDTH = 1")
    (tmp_path / "net.py").write_text(
        MODELS.read_text() + "import my_sizes\nCruiser.width = my_sizes.WIDTH"
    )
    file = ModelFile.find(f"{tmp_path}/net.py:Cruiser")
    assert file.load().width == 1
    (tmp_path / "my_sizes.py").write_text("WIDTH = 200")
    assert file.load().width == 200


def test_it_drives_a_collection_and_is_drawn(cruiser_weights, short_route, tmp_path):
    learner = ("--model", CRUISER, "--weights", cruiser_weights)
    drive("collect", tmp_path / "data", "--routes", short_route, "--agent=learned", *learner)
    data = cp.Dataset(tmp_path / "data")
    assert data[len(data) // 2]["speed_mps"] == pytest.approx(4, abs=0.3)
    done = carla_pilot("view", tmp_path / "data", *learner, "--out", tmp_path / "frame.png")
    assert done.returncode == 0, done.stderr


def test_training_and_driving_give_it_the_same_previous_observation(dataset, config):
    samples = start.driving_samples([dataset], Remembering(config), 0.0, None)[0]
    in_training = [samples[index, None].inputs["age_s"].item() for index in range(4)]
    predictor, route = Predictor(Remembering(config)), dataset.all_routes()[0]
    plans = [predictor.predict(route.observation(index)).plans[0] for index in range(4)]
    in_driving = [10 * plan.waypoints_m[0, 0] for plan in plans]
    assert in_training == pytest.approx([-1, -1, 0.5, 0.5]) == in_driving


def test_an_input_may_not_hide_a_label(dataset, config):
    samples = start.driving_samples([dataset], TakesALabelsName(config), 0.0, None)[0]
    with pytest.raises(cp.InputError, match="'path_m' has a label's name"):
        samples[0, None]


def test_a_preset_predicts_the_same_through_the_plain_interface(dataset):
    route = dataset.all_routes()[0]
    quick, plain = (kind(load_model(SHIPPED_WEIGHTS)) for kind in (StreamingPredictor, Predictor))
    for index in range(20, 24):
        ours, theirs = (p.predict(route.observation(index)) for p in (quick, plain))
        assert ours.plans[3].waypoints_m == pytest.approx(theirs.plans[3].waypoints_m, abs=1e-3)
        assert ours.scene.occupancy == pytest.approx(theirs.scene.occupancy, abs=1e-3)


def test_a_subclass_that_changes_forward_is_driven_through_it(config):
    class Changed(cp.PresetModel):
        def forward(self, batch):
            raise LookupError("this one ran")

    with pytest.raises(LookupError, match="this one ran"):
        predictor_for(Changed(config)).predict(made_up_observation(config.rig, 0, 0.25)[0])


def test_weights_ask_for_their_model_and_import_nothing(cruiser_weights):
    assert read_weights(cruiser_weights).header.users_model == "Cruiser"
    before = set(sys.modules)
    with pytest.raises(
        cp.InputError, match=r"your own model, 'Cruiser'\. Name its file with --model"
    ):
        load_model(cruiser_weights)
    assert set(sys.modules) == before


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("nowhere.py", "there is no nowhere.py"),
        ("no.such.module", "there is no no.such.module"),
        ("json", "defines no subclass of carla_pilot.Model"),
        (MODELS, "defines Cruiser, Remembering, .* Choose one"),
        (f"{MODELS}:Absent", "defines no subclass Absent"),
        (f"{MODELS}:Unfinished", r"lacks the method forward\(\)"),
        (f"{MODELS}:ShortPlans", r"waypoints of shape \(40, 2\).* not \(8, 2\)"),
        (f"{MODELS}:Raising", r"made-up observation: IndexError.*own_models.py, line \d+"),
        (EXAMPLES / "loss_and_cost.py", "does not fit the model Gentle"),
    ],
)
def test_a_faulty_model_is_refused_before_any_route(cruiser_weights, tmp_path, model, message):
    with pytest.raises(cp.InputError, match=message):
        cp.evaluate(model=model, weights=cruiser_weights, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_model_may_be_a_module_of_a_package_with_relative_imports(tmp_path, monkeypatch):
    (tmp_path / "my_lab").mkdir()
    (tmp_path / "my_lab/__init__.py").touch()
    (tmp_path / "my_lab/parts.py").write_text(MODELS.read_text())
    (tmp_path / "my_lab/net.py").write_text("from .parts import Cruiser\nclass Mine(Cruiser): pass")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert ModelFile.find("my_lab.net").load().__name__ == "Mine"


def test_init_takes_what_fits_another_rig_and_names_the_rest(config):
    one_camera = overridden(config, {"rig.cameras": [config.rig.cameras[0].model_dump()]})
    model, _, note = start.starting_model(cp.PresetModel, one_camera, SHIPPED_WEIGHTS, 0)
    torch.testing.assert_close(model.bev.state_dict(), load_model(SHIPPED_WEIGHTS).bev.state_dict())
    assert note.endswith("These start afresh: planner.reader.read_lamps.")
    assert start.starting_model(cp.PresetModel, config, SHIPPED_WEIGHTS, 0).note == ""
    with pytest.raises(cp.InputError, match=r"Nothing in .* fits the model Cruiser"):
        start.starting_model(Cruiser, config, SHIPPED_WEIGHTS, 0)


def test_the_second_example_trains_its_loss_and_its_cost_slows_the_car(
    dataset, short_route, tmp_path
):
    example = EXAMPLES / "loss_and_cost.py"
    weights = cp.train(
        dataset.root,
        model=example,
        init=SHIPPED_WEIGHTS,
        epochs=1,
        set={"driving.learning_rate": 1e-5},
        out=tmp_path / "model",
    )
    assert json.loads((tmp_path / "model/metrics.jsonl").read_text())["training_harshness"] > 0
    game_s = {}
    for weight in (0, 5):
        out, changes = tmp_path / str(weight), {"costs.speeding": weight}
        results = cp.evaluate(
            routes=short_route, model=example, weights=weights, set=changes, out=out
        )
        assert results.route_completion == 100
        game_s[weight] = results.records[0]["meta"]["duration_game"]
    assert game_s[5] > 1.2 * game_s[0]
    assert max(c["cost_speeding"] for d in decisions(out) for c in d["candidates"]) > 1


def test_the_first_example_is_short_and_needs_only_the_library():
    lines = (EXAMPLES / "own_network.py").read_text().splitlines()
    imported = {line.split()[1] for line in lines if line.startswith(("import ", "from "))}
    assert len(lines) <= 60
    assert imported == {"carla_pilot", "numpy", "torch", "transformers"}
