"""Labelled 3D scans to labelled 2D images."""
