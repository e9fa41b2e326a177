"""Frames, route files, localisation, target points, reranking and control, in plain NumPy."""
