"""Stages that turn raw joints into steady ones. None changes the take that it is given."""
