"""Frames, route files, localisation, target points, LiDAR tracks, reranking and control."""
