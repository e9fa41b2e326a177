"""The errors that the simulator reports to its users."""

from pilot_core.errors import InputError


class SimulatorError(InputError):
    """A request that cannot be met. A client sees the message as a RuntimeError."""


class LackingError(SimulatorError):
    """A request that CARLA would have met."""

    def __init__(self, what: str) -> None:
        super().__init__(f"the embedded server does not have {what}")
