"""Print the commands, flags and Python names of the installation that runs this file, one fact on a line."""

import enum
import importlib
import inspect
import sys
from importlib.metadata import distribution

import click

import lab.testing

# These two import PyFlink only when they are called.
EMITTERS = ("datasets", "batch", "datastream", "table")


def command_facts():
    from lab.cli.main import cli

    context = click.Context(cli)
    for name in cli.list_commands(context):
        parameters = cli.get_command(context, name).params
        yield f"lab {name} requires {sum(each.required for each in parameters)}"
        for place, each in enumerate(each for each in parameters if isinstance(each, click.Argument)):
            yield f"lab {name} argument {place} takes {each.nargs}"
            yield from (
                f"lab {name} argument {place} {choice}" for choice in getattr(each.type, "choices", ())
            )
        for each in (each for each in parameters if isinstance(each, click.Option)):
            for flag in (*each.opts, *each.secondary_opts):
                yield f"lab {name} {flag} takes {0 if each.is_flag else each.nargs}"
                yield from [f"lab {name} {flag} repeats"] * each.multiple
                yield from (f"lab {name} {flag} {choice}" for choice in getattr(each.type, "choices", ()))


def python_facts(name, value):
    yield name
    if inspect.isclass(value):
        members = {*dir(value), *getattr(value, "__annotations__", ())} - set(dir(enum.Enum))
        for member in sorted(each for each in members if not each.startswith("_")):
            yield from python_facts(f"{name}.{member}", inspect.getattr_static(value, member, None))
    if inspect.isfunction(value) or (inspect.isclass(value) and name not in MADE_BY_THE_LAB):
        parameters = inspect.signature(value).parameters.values()
        yield f"{name} requires {[each.name for each in parameters if each.default is each.empty]}"
        for place, each in enumerate(parameters):
            yield f"{name}({each.name}) {'by name' if each.kind is each.KEYWORD_ONLY else place}"


MADE_BY_THE_LAB = ("lab.testing.Data", "lab.testing.Journal", "lineage_emitters.datasets.Use")


def facts():
    yield from command_facts()
    yield from (f"entry point {each.group} {each.name}" for each in distribution("lineage-lab").entry_points)
    for name in lab.testing.__all__:
        yield from python_facts(f"lab.testing.{name}", getattr(lab.testing, name))
    for module in (importlib.import_module(f"lineage_emitters.{each}") for each in EMITTERS):
        for name, value in vars(module).items():
            if not name.startswith("_") and getattr(value, "__module__", "") == module.__name__:
                yield from python_facts(f"{module.__name__}.{name}", value)


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    print(*facts(), sep="\n")
