"""The `carla-pilot` command: options in, text out."""

from pilot_core.module_names import prefer_our_modules

prefer_our_modules()  # before any command is imported, whatever is on the user's path
