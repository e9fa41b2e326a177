"""A privileged driver, written as small functions over a snapshot of the world."""
