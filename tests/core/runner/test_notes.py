from deixis.predictions import Prediction
from deixis.runner.summary import count_notes


def test_notes_that_quote_other_words_are_counted_together_and_show_none():
    notes = [
        ('not understood: "younf"', "nobody points"),
        ('not understood: "midle", "Ada"', 'not understood: "gaes"'),
        (),
    ]
    counts = count_notes(Prediction(notes=each) for each in notes)
    assert counts == {'not understood: "..."': 2, "nobody points": 1}
