"""The dataset on disk. Nothing here needs `carla`."""
