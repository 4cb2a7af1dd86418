"""docs/reference/commands.md, from the command line's own help."""

from typer.main import get_command

from deixis.cli.app import build_app
from tests.docs.options_page import one_line

OPENING = """\
# Commands

Results go to standard output and progress to standard error. The exit code is 2 for a fault in
the input, with a message that says what to do, and 1 for any other failure.
"""


def commands():
    return dict(sorted(get_command(build_app()).commands.items()))


def commands_page():
    parts = [OPENING.strip()]
    for name, command in commands().items():
        usage, rows = ["deixis", name], ["| Argument | Meaning |", "|---|---|"]
        for parameter in command.params:
            shown = written(parameter)
            usage.append(shown if parameter.required else f"[{shown}]")
            rows.append(f"| `{shown}` | {meaning(parameter)} |")
        parts += [f"## `{name}`", f"```text\n{' '.join(usage)}\n```", one_line(command.help)]
        parts += ["\n".join(rows)] if command.params else []
    return "\n\n".join(parts) + "\n"


def written(parameter):
    value = (parameter.metavar or parameter.name.upper()).strip("[]")
    if parameter.param_type_name == "argument":
        return value
    flag = " / ".join([*parameter.opts, *parameter.secondary_opts])
    return flag if parameter.is_flag else f"{flag} {value}"


def meaning(parameter):
    shown = parameter.show_default
    default = shown if isinstance(shown, str) else f"`{parameter.default}`"
    has_default = default not in ("`None`", "`False`")
    text = one_line(parameter.help) + (f" Default: {default}." if has_default else "")
    return text.replace("|", "\\|")
