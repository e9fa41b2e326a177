"""The user's checkout of an official evaluator: its rules, its routes and its Python."""
