"""The `behaviorci` command. Whatever is slow to load is imported inside the command that needs it."""
