"""What `evaluate` and `collect` share: from their options to driven routes."""
