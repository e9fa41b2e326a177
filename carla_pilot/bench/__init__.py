"""What `carla-pilot bench` measures."""

from pilot_core.module_names import prefer_our_modules

prefer_our_modules()  # some of these run as processes of their own
