"""Tooth labels: masks, outlines and scans."""
