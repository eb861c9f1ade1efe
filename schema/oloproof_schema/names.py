"""This module defines the usual names of a project's spec, store and site manifest."""

CONFIG_NAME = "oloproof.yaml"
PLAN_NAME = "oloproof.plan.json"
STORE_NAME = ".oloproof"
# Not a dotfile, which GitHub's artifacts and `cp site/*` would drop.
SITE_MANIFEST = "oloproof-site.txt"
