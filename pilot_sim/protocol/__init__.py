"""CARLA's wire protocol: msgpack calls on one port, sensor streams on another."""
