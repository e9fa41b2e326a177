"""Tells the agent's faults from the machine's, and leaves word of which it was.

An agent's failure is its route's result for good, and any other is driven again. A process that
aborts or hangs can say nothing afterwards, so whose turn it is stands in a file at all times.
"""

from __future__ import annotations

import errno
import faulthandler
import functools
import importlib
import os
import signal
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import carla

from pilot_core.errors import REFUSED_EXIT_CODE
from pilot_core.files import write_whole
from pilot_eval.hosted import notes
from pilot_eval.hosted.notes import Turn

RETRY_EXIT_CODE = 75  # EX_TEMPFAIL. It takes no room on a disk that is full.
WAKING_SIGNAL = signal.SIGUSR1  # from the supervisor, to an agent that hangs
DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.ESTALE)
TURNS = {
    "set_global_plan": Turn.SETUP,
    "setup": Turn.SETUP,
    "sensors": Turn.SETUP,
    "run_step": Turn.STEP,
    "destroy": Turn.DESTROY,
}


class AgentEndedError(Exception):
    """An exit or a hang, as an error: evaluators then score the drive up to that moment."""


@contextmanager
def our_own_work() -> Iterator[None]:
    """For what we do inside the agent's calls, which an evaluator would blame on the agent."""
    try:
        yield
    except Exception:
        _end_for_retry()


def refuse(message: str) -> None:
    """For an error that would recur on every route, and so stops the run."""
    traceback.print_exc()
    print("Error:", *message.split(), file=sys.stderr, flush=True)
    os._exit(REFUSED_EXIT_CODE)  # the client's threads can crash or hang an orderly shutdown


def _end_for_retry() -> None:
    with suppress(OSError):
        traceback.print_exc()
    os._exit(RETRY_EXIT_CODE)


class Blame:
    def __init__(self, folder: Path) -> None:
        self._folder, self._turn = folder, Turn.OURS
        self._file = os.open(folder / notes.TURN_FILE, os.O_WRONLY | os.O_CREAT, 0o666)
        self._hand_to(Turn.OURS)
        faulthandler.enable()
        signal.signal(WAKING_SIGNAL, self._wake)
        # Python's handler never runs while the agent is stuck in compiled code, but this does.
        faulthandler.register(WAKING_SIGNAL, chain=True)

    def import_agent(self, name: str) -> ModuleType:
        """Every agent that is made from this module is then watched."""
        with self.agents_turn(Turn.IMPORT):
            try:
                module = importlib.import_module(name)
                self._watch_class(getattr(module, module.get_entry_point()))
            except (Exception, SystemExit) as error:
                self._note(error)
                traceback.print_exc()
                os._exit(1)  # in its turn, since no route can be driven
        return module

    @contextmanager
    def agents_turn(self, turn: Turn) -> Iterator[None]:
        if self._turn != Turn.OURS:  # one of its methods has called another
            yield
            return
        self._hand_to(turn)
        try:
            yield
        except SystemExit as error:
            self._note(error)
            raise AgentEndedError(f"The agent exited: {error}") from error
        except Exception as error:
            self._note(error)
            raise
        finally:
            self._hand_to(Turn.OURS)

    def _watch_class(self, agent_class: Any) -> None:
        initialise = self._watched(agent_class.__init__, Turn.SETUP)

        @functools.wraps(initialise)
        def initialise_and_watch(agent: Any, *arguments: Any, **named: Any) -> None:
            initialise(agent, *arguments, **named)
            for name, turn in TURNS.items():
                if hasattr(agent, name):
                    setattr(agent, name, self._watched(getattr(agent, name), turn))

        agent_class.__init__ = initialise_and_watch

    def _watched(self, method: Callable[..., Any], turn: Turn) -> Callable[..., Any]:
        @functools.wraps(method)
        def call_agent(*arguments: Any, **named: Any) -> Any:
            is_outermost = self._turn == Turn.OURS
            with self.agents_turn(turn):
                answer = method(*arguments, **named)
                is_control = isinstance(answer, carla.VehicleControl)
                if turn == Turn.STEP and is_outermost and not is_control:
                    raise TypeError(f"run_step must return a carla.VehicleControl, not {answer!r}")
            return answer

        return call_agent

    def _hand_to(self, turn: Turn) -> None:
        self._turn = turn
        with our_own_work():
            os.pwrite(self._file, turn.value.encode(), 0)

    def _wake(self, *_: object) -> None:
        if self._turn != Turn.OURS:
            raise AgentEndedError("It gave no answer within --timeout")

    def _note(self, error: BaseException) -> None:
        """The first error is the cause. What it prints goes to our log, so that may fill a disk."""
        if _comes_from_disk(error):
            _end_for_retry()
        cause = _described(error)
        note_agents_fault(
            self._folder, f"destroy(): {cause}" if self._turn == Turn.DESTROY else cause
        )


def note_agents_fault(folder: Path, cause: str) -> None:
    with our_own_work():
        if not (folder / notes.AGENT_ERROR_FILE).exists():
            write_whole(folder / notes.AGENT_ERROR_FILE, cause.encode(errors="replace"))


def _comes_from_disk(error: BaseException | None) -> bool:
    while error is not None:
        # Compiled writers, such as that of LiDAR files, give only the system's words.
        if any(os.strerror(number) in str(error) for number in DISK_ERRORS):
            return True
        error = error.__cause__ or error.__context__
    return False


def _described(error: BaseException) -> str:
    """With the innermost line that is the agent's own, and not a library's."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename != __file__]
    libraries = ("<", *(sysconfig.get_path(kind) for kind in ("stdlib", "purelib")))
    own = [frame for frame in frames if not frame.filename.startswith(libraries)]
    kind = "" if isinstance(error, AgentEndedError) else f"{type(error).__name__}: "
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return " ".join(f"{kind}{error}".split())[: notes.LONGEST_CAUSE] + place
