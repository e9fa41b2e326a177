"""A static page about one or more runs."""
