"""What the LiDAR shows to be standing or moving, and when a plan would touch it."""
