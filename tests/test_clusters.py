"""GPUs, Slurm's script and Unreal's process, against stand-ins for their programs."""

import ctypes
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
from support import RECKLESS, carla_pilot, environment

from pilot_core.errors import InputError
from pilot_eval.guard import server_environment
from pilot_eval.official.host import find_host
from pilot_eval.runs import servers
from pilot_eval.runs.gpus import choose_gpus
from pilot_eval.runs.job import Address

UUIDS = [f"{n}{n}{n}{n}aaaa-0000-1111-2222-333344445555" for n in range(3)]
NVIDIA = "\n".join(f"GPU {n}: NVIDIA A100 (UUID: GPU-{uuid})" for n, uuid in enumerate(UUIDS))
VULKAN = "Devices:\n========\n" + "\n".join(
    f"GPU{n}:\n\tapiVersion = 1.3\n\tdeviceUUID         = {uuid}"
    for n, uuid in enumerate([UUIDS[0], "6d657361-llvmpipe", UUIDS[2], UUIDS[1]])
)


@pytest.fixture
def program(tmp_path, monkeypatch):
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{folder}:/bin")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)

    def install(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    return install


def test_each_gpu_renders_on_its_own_vulkan_device(program, monkeypatch):
    program("nvidia-smi", f"echo '{NVIDIA}'")
    program("vulkaninfo", "")
    with pytest.raises(InputError, match="Cannot tell which of Vulkan's devices GPU 1"):
        choose_gpus([1], [])
    assert choose_gpus([1], [4]) == [(1, 4)]
    program("vulkaninfo", f"echo '{VULKAN}'")
    assert choose_gpus([], []) == [(0, 0), (1, 3), (2, 2)]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "GPU-1111,0")
    assert choose_gpus([], []) == [(1, 3), (0, 0)]
    with pytest.raises(InputError, match="no GPU 3: nvidia-smi lists 0, 1, 2"):
        choose_gpus([3], [])


def submitted(program, folder, *options):
    """The script that sbatch is given."""
    program("sbatch", f'cat "$1" > {folder}/script; exit 1')
    program("srun", "")
    program("CarlaUE4.sh", "")
    variables = {"CARLA_ROOT": str(folder / "bin"), "XDG_CACHE_HOME": str(folder / "cache")}
    done = carla_pilot("eval", "--agent", RECKLESS, "--slurm", *options, cwd=folder, **variables)
    return (folder / "script").read_text() if (folder / "script").exists() else done.stderr


def test_slurm_is_asked_for_what_carla_needs_and_reads_no_pattern_in_out(program, tmp_path):
    script = submitted(program, tmp_path, "--server=carla", "--workers=2", "--out=50%j %t")
    assert all(f"#SBATCH --{asked}\n" in script for asked in ("cpus-per-task=16", "mem=80G"))
    assert "50%" not in script
    assert [path.name for path in tmp_path.glob("50*")] == ["50%j %t"]
    assert list((tmp_path / "50%j %t/slurm").glob("*.pkl"))


def test_a_newline_in_a_slurm_option_never_reaches_the_script(program, tmp_path):
    printed = submitted(program, tmp_path, "--slurm-option=comment=a\ntouch x")
    assert "NAME=VALUE on one line" in printed


def test_unreal_gets_only_the_part_of_the_guard_that_binds_to_loopback():
    code = "import socket; print(socket.create_server(('', 0)).getsockname()[0])"
    variables = environment() | server_environment()
    bound = subprocess.check_output([sys.executable, "-c", code], env=variables, timeout=60)
    assert bound == b"127.0.0.1\n"
    ours, usual = ctypes.CDLL(find_spec("pilot_eval._server_guard").origin), ctypes.CDLL(None)

    def is_replaced(name):
        return (
            len({ctypes.cast(library[name], ctypes.c_void_p).value for library in (ours, usual)})
            > 1
        )

    assert list(map(is_replaced, ("bind", "connect"))) == [True, False]


def test_a_server_whose_game_thread_has_hung_is_not_well(port, monkeypatch):
    def time_out():
        raise RuntimeError("time-out")

    address = Address("127.0.0.1", port)
    assert servers.ask(address)
    hung = SimpleNamespace(
        set_timeout=lambda seconds: None,
        get_available_maps=lambda: ["Town01"],
        get_server_version=lambda: "0.9.15",
        get_world=lambda: SimpleNamespace(get_settings=time_out),
    )
    monkeypatch.setattr(servers.carla, "Client", lambda *arguments: hung)
    assert servers.ask(address) is None


def test_the_advice_for_0_9_15_is_an_install_that_works():
    host = replace(find_host(), client_version="0.9.16", python_version="3.11.7")
    with pytest.raises(InputError, match=r"Python 3\.10.*CARLA_CLIENT=0\.9\.15"):
        servers.check_answer(servers.Answer("0.9.15", set()), "the server", host)
    with pytest.raises(InputError, match=r"pip install carla==0\.9\.15"):
        servers.check_answer(
            servers.Answer("0.9.15", set()), "", replace(host, python_version="3.10.1")
        )
