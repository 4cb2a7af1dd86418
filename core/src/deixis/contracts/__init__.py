"""What each kind of component must do. The kinds that need torch are in `deixis.learn`."""
