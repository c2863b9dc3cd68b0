"""Result folders: saving into them without loss, and reading them back with their corrections."""
