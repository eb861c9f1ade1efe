"""Evidence to HTML, Markdown, JUnit and terminal text. Nothing here decides anything."""
