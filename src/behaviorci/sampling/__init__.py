"""Metrics, guards and the draw-until-decided loop. Standard library only."""
