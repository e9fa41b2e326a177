"""Runs routes under the built-in runner or an official evaluator, and scores them."""
