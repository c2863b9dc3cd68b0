"""Whose an image is, and what a person said about it: the one answer for every command, page and viewer."""
