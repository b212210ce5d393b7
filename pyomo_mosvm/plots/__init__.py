"""Figures from plain arrays. Users' text is never read as mathematics."""
