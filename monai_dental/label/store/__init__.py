"""The images that a server offers, and the workspace that holds their labels."""
