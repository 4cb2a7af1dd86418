"""What a speaker's body says: pointing, head direction and gaze. See docs/cues.md."""
