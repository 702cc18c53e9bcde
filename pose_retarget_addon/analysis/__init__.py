"""What a moving body does: how well it matches a reference, and what it touches and looks at."""
