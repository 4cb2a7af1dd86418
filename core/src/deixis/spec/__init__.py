"""The YAML spec: read with line numbers, checked against the installed plugins, swept."""
