"""The standing says whether a project may ship, from all the evidence in a store."""
