"""Tracings, overlays, spreadsheets, and the files that hold them."""
