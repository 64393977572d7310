"""`make scoreboard`: run the corpus on each emitter, and record what it gets right and wrong."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.scoreboard import duck, page
from benchmarks.scoreboard.emitters import EMITTERS
from benchmarks.scoreboard.scores import score
from lab.cli.progress import TerminalProgress
from lab.core.errors import LabError


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="make scoreboard", description=__doc__)
    parser.add_argument("--emitters", nargs="+", choices=list(EMITTERS), default=list(EMITTERS))
    parser.add_argument("--shapes", nargs="+", choices=list(duck.SHAPES), default=(), metavar="SHAPE")
    parser.add_argument("--write", type=Path, metavar="DIR", help="only write each lab, to DIR/EMITTER")
    options, progress = parser.parse_args(arguments), TerminalProgress()
    chosen = {name: EMITTERS[name].shapes(options.shapes) for name in options.emitters}
    chosen = {name: shapes for name, shapes in chosen.items() if shapes}
    if not chosen:
        parser.error("none of these shapes applies to these emitters")
    if options.write:
        files = [EMITTERS[name].write(shapes, options.write / name) for name, shapes in chosen.items()]
        if not any(files):
            parser.error("the witness runs nothing, and so has no lab")
        print(*filter(None, files), sep="\n")
        return 0
    board: page.Board = {}
    for name, shapes in chosen.items():
        progress.say(f"{EMITTERS[name].title}: {len(shapes)} of {len(duck.SHAPES)} shapes")
        report = EMITTERS[name].report(shapes, progress)
        board[name] = {shape.name: score(shape.name, report) for shape in shapes}
        page.record(board)
    print(page.details(board), page.table(board), sep="\n\n")
    return any(
        each.untested or (each.missing and EMITTERS[name].is_own)
        for name, scores in board.items()
        for each in scores.values()
    )


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except LabError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
