"""What all formats share: opening files, reading tables, and turning columns into events."""
