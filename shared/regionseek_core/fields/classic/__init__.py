"""The papers' own features, which need no model."""
