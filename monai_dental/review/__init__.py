"""The review page's server side: the list of patients, and correcting an image."""
