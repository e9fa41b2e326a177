"""Seeded routes for any OpenDRIVE map."""
