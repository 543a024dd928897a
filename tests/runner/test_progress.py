import re

from sltmle.runner import progress
from sltmle.runner.progress import Log


def test_a_log_gets_a_few_lines_with_the_time_left_however_long_the_run(monkeypatch, capsys):
    def lines(seconds):
        monkeypatch.setattr(progress.time, "monotonic", lambda: now)
        now = 0
        with Log().progress("study", 0, seconds) as advance:
            for _ in range(seconds):
                now += 1
                advance(1)
        return capsys.readouterr().err.splitlines()

    minute = lines(60)
    assert len(minute) == 4
    assert re.fullmatch(r"[-\d]{10} [:\d]{8} study: 5 of 60 \(8%\), about 55 s left", minute[0])
    assert len(lines(8 * 3600)) < 20


def test_control_codes_in_a_message_never_reach_the_log(capsys):
    Log().say("a \x1b[31mred\x07 learner")
    assert capsys.readouterr().err.endswith(" a  [31mred  learner\n")
