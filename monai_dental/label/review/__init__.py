"""The review page's side of the server: the list, and films and photos as a person edits them."""
