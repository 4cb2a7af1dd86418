from deixis.kit import progress


def test_a_log_says_how_long_is_left(monkeypatch, capsys):
    monkeypatch.setattr(progress.time, "monotonic", iter([0, 60, 60]).__next__)
    with progress.counter("Exporting", 10) as advance:
        advance(2)
        monkeypatch.undo()
    assert capsys.readouterr().err == "Exporting: 2 of 10, about 0:04:00 left\n"
