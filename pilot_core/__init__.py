"""What all of our packages share: frames, route files, settings, errors and safe writes."""
