"""The `carla-pilot` command: options in, text out."""
