"""Chooses the plan to follow: the candidates, their safety gates and their scores."""
