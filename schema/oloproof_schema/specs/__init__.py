"""The YAML files that users write, as strict models."""
