"""Other looks for the same scene, so that a network cannot lean on the plain one."""
