"""The plugin mechanism: hooks return components, and a registry finds them by kind and name."""
