"""A DICOMweb archive: its images, our drafts, and people's corrections."""
