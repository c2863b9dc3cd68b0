"""Teeth, landmarks and result types."""
