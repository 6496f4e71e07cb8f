"""The tracking file formats. They are imported on use, since pyarrow's readers are slow to load."""
