"""One network for every preset: a frame encoder, a BEV encoder, fields, a planner and a scorer."""
