"""Does whatever a spec asks for that isn't done yet. It imports torch only if there is work."""
