import re

import pytest


def test_commands_are_listed_in_the_order_of_their_use(cli):
    listed = re.findall(r"(?m)^│ ([a-z][\w-]+) ", cli("--help").out)
    in_use = ["predict", "record", "run", "review", "export", "withdraw", "new-plugin"]
    assert [name for name in listed if name in in_use] == in_use


@pytest.mark.parametrize("command", [[], ["export"], ["review"]])
def test_a_flag_is_not_shown_to_take_a_value(cli, command):
    shown = cli(*command, "--help").out
    assert "--help" in shown
    assert "bool" not in shown
