"""What all result objects share: tables, summaries and pickles."""
