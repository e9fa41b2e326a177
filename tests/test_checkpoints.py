"""A training that is stopped loses seconds, and never its checkpoint."""

import errno
import os
import threading

import pytest
import torch
from lightning.pytorch import Callback

from carla_pilot.lookup import read_preset
from pilot_core.errors import InputError
from policy.hardware import sharing_cores
from training import checkpoints, loop, start
from training.data.sources import fitted_to
from training.presets import PresetModel
from training.task import Task


class Stop(Callback):
    def __init__(self, step=None):
        self.step, self.steps_made = step, 0

    def on_train_batch_end(self, trainer, *_):
        self.steps_made += 1
        if trainer.global_step == self.step:
            raise OSError("stopped")


def fit(dataset, out, stop):
    preset = read_preset("blind")
    config = preset.driving.model_copy(update={"epochs": 2, "batch_size": 4})
    policy = fitted_to([dataset], preset.policy, PresetModel)
    model = start.starting_model(PresetModel, policy, None, 0).model
    samples = start.driving_samples([dataset], model, 0.0, out / "cache")
    task = Task(model, config, out, False)
    loop.fit(task, config, *samples, loop.Setting(out, loader_workers=0), [stop])
    return task


def test_it_resumes_inside_an_epoch_to_the_same_weights(dataset, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(checkpoints, "SAVES_EVERY_S", 0.0)
    monkeypatch.setattr(checkpoints, "MOST_TIME_SHARE", float("inf"))
    whole = fit(dataset, tmp_path / "whole", all_steps := Stop())
    steps = all_steps.steps_made // 2
    assert f"Epoch 2 of 2, step {steps} of {steps}: loss" in capsys.readouterr().out
    for step in (13, steps + 13):
        with pytest.raises(OSError, match="stopped"):
            fit(dataset, tmp_path / "cut", Stop(step))
    resumed = fit(dataset, tmp_path / "cut", last_steps := Stop())
    assert last_steps.steps_made == steps - 10
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)
    assert resumed.history == whole.history


def test_a_full_disk_leaves_the_last_checkpoint_whole(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "full")

    files, path = checkpoints.WholeFiles(), tmp_path / "resume.ckpt"
    files.save_checkpoint({"step": 1}, path)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="full"):
        files.save_checkpoint({"step": 2}, path)
    assert (files.load_checkpoint(path), list(tmp_path.iterdir())) == ({"step": 1}, [path])
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="is damaged"):
        files.load_checkpoint(path)


@pytest.mark.skipif(torch.get_num_threads() < 2, reason="one thread never waits for another")
def test_sharing_cores_holds_more_threads_than_cores_and_lets_them_go():
    before = set(threading.enumerate())
    with sharing_cores():
        held = set(threading.enumerate()) - before
    assert 1 + (len(held) + 1) * (torch.get_num_threads() - 1) > len(os.sched_getaffinity(0))
    for thread in held:
        thread.join(10)
        assert not thread.is_alive()
