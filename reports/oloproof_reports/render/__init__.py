"""Draws the view model as HTML or Markdown."""
