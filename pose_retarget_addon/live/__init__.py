"""Frames as they arrive: the sources, who is who, and the journal of a recording."""
