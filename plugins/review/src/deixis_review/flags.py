"""What each flag is called on the page and in its search, and what to do about it."""

FLAGS = {
    "no_interaction": (
        "No interaction",
        "Add any that the segmenter missed: press E, or drag along the strip under the timeline.",
    ),
    "no_start": ("No start mark", "Check where it starts, and set that with I."),
    "no_end": ("No end mark", "Check where it ends, and set that with O."),
    "doubtful_marks": (
        "May be a pause",
        "A key press may be missing. Reject this if it is not an interaction.",
    ),
    "overlap": ("Overlaps a neighbour", "Move a bound with I or O, or merge the two with G."),
    "no_canonical": ("No canonical moment", "Step to the clearest frame and press C."),
    "stray_canonical": ("Stray moment", "One was marked outside the interaction. C sets it."),
    "no_gesture": ("No gesture", "The canonical moment is the middle of the speech. C moves it."),
    "long_speech": ("Long speech", "This may be several interactions. S splits it."),
    "background_speech": (
        "May be background",
        "A murmur or a far softer voice. Listen, and reject this if it isn't your participant.",
    ),
    "no_audio": ("No audio", "The session has no usable sound."),
    "no_speech": ("No speech", "Listen, and type what was said, if anything."),
    "doubtful_transcript": ("Doubtful transcript", "Listen, and correct it."),
    "doubtful_sync": ("Doubtful synchronisation", "Check that the views and the sound agree."),
    "no_frames": ("No frames", "No camera filmed this."),
    "missing_view": ("Missing view", "A camera missed this interaction or its canonical moment."),
    "label_moved": (
        "Moved since its review",
        "Its bounds or its moment have changed. Check it again.",
    ),
    "label_orphaned": (
        "Earlier label",
        "One that overlapped this is gone, and its edits aren't applied.",
    ),
    "box_moved": (
        "Box on another frame",
        "The canonical frame has changed. Confirm or redraw the box.",
    ),
    "ray_moved": (
        "Ray on another frame",
        "The canonical frame has changed. Confirm or redraw the ray.",
    ),
}


def worded(flag: str) -> dict[str, str]:
    """A plugin's segmenter may bring flags of its own."""
    title, advice = FLAGS.get(flag, (flag.replace("_", " "), ""))
    return {"name": flag, "title": title, "advice": advice}
