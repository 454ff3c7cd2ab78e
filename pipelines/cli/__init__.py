"""The `tastebud` command. Each subcommand imports its dependencies when it runs, so that --help is instant."""

import atexit
import gc
import sys

from pipelines.cli import add, dashboard, evaluate, query, run
from pipelines.cli.group import tastebud

for command in (*run.COMMANDS, add.add, *query.COMMANDS, evaluate.evaluate, dashboard.dashboard):
    tastebud.add_command(command)


class PandasBlocker:
    """An import hook. No command uses pandas, but Arrow and DuckDB spend 0.2 s importing it if it is installed."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("The tastebud command does not load pandas.", name=name)


def main() -> None:
    # Most objects belong to imported modules and live until exit, so garbage collection only costs time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # A thread that returns from DuckDB or a kernel waits up to this long for one that is running Python.
    sys.setswitchinterval(0.0002)
    sys.meta_path.insert(0, PandasBlocker())
    tastebud()
