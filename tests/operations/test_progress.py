from itertools import count

from redisnav.cli.progress import showing_progress


def test_an_hours_work_leaves_a_few_lines_in_a_log(monkeypatch, capsys):
    monkeypatch.setattr("redisnav.cli.progress.monotonic", lambda: second)
    second = 0
    with showing_progress() as progress:
        for second, source in zip(range(3600), count()):
            progress(f"Reading {source}", second, second)
    lines = capsys.readouterr().err.splitlines()
    assert (len(lines), lines[0]) == (9, "Reading 5: 5/5")


def test_a_terminal_has_one_bar_whatever_the_stages(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    with showing_progress() as progress:
        for stage in ("Comparing", "Reading", "Embedding"):
            progress(stage, 1, 2)
    drawn = capsys.readouterr().err
    assert ("Embedding" in drawn, drawn.count("\n")) == (True, 1)
