"""The arrays and the optional libraries that users bring."""
