"""The whole store as a site, and the folder that holds it."""
