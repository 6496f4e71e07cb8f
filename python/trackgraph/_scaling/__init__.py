"""The workings of folders and clusters. They are imported on use, to keep the import short."""
