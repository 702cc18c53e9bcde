"""Tracking a video from the panel, and showing it behind the character."""
