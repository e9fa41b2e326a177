"""The driving network: a frame encoder, a BEV decoder and a planner."""
