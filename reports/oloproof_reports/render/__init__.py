"""Renderers draw the view model as HTML, Markdown, JUnit or terminal text."""
