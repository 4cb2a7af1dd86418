"""What `deixis new-plugin` writes: a package with one working component of a chosen kind."""
