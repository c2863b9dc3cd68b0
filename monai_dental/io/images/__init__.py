"""Reading images as a viewer shows them, and writing the volumes that lie on them."""
