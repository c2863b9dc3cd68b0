"""Landmarks to measurements, and masks to a dental chart."""
