"""Reports turn evidence into HTML, Markdown, JUnit and terminal text. Nothing here decides anything."""
