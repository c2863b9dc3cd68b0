"""Which image to label next, and fine-tuning on the labels."""
