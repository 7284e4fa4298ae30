"""Data and its storage. Standard library only: this runs in the user's environment."""
