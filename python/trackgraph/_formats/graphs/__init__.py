"""Graph files. Go parses the text and binary formats, and Parquet and Arrow are read here."""
