"""Routes, pages, and who may use them."""
