"""The local models: where their files come from, how they run, and what they are asked."""
