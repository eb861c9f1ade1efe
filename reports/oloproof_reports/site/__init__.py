"""The site is the whole store as pages, in a folder."""
