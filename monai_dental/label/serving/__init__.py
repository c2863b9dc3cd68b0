"""The served model and SAM, as MONAI Label's inference tasks."""
