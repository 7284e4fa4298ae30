"""Other tools' results, read as scores by input."""
