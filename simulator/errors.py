"""The one error that the simulator reports to its users."""


class SimulatorError(Exception):
    """A request that cannot be met. A client sees the message as a RuntimeError."""
