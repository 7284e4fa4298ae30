"""Free text: whether it really changed, and whether the change matters."""
