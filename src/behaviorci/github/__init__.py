"""Everything that speaks to GitHub or to its runner."""
