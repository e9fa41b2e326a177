"""The triangles that cameras and LiDAR both see."""
