"""A person and a motion made from numbers, so that trying the extension needs no files."""
