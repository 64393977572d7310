"""Keep the scores in `scores.json`, and write the end of docs/scoreboard.md from them."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import msgspec

from benchmarks.scoreboard.emitters import EMITTERS
from benchmarks.scoreboard.scores import Score
from lab.resources import ROOT

# By emitter and shape.
Board = dict[str, dict[str, Score]]
SCORES = Path(__file__).with_name("scores.json")
PAGE = ROOT / "docs" / "scoreboard.md"
_TABLE, _SHAPES = (f"<!-- `make scoreboard` writes the {each} -->\n" for each in ("table", "rest"))


def recorded() -> Board:
    return msgspec.json.decode(SCORES.read_bytes(), type=Board)


def record(new: Board) -> None:
    """Scores that were not taken again stay, as long as their shapes apply."""
    old, board = recorded(), {}
    for name, emitter in EMITTERS.items():
        scores = old.get(name, {}) | new.get(name, {})
        board[name] = {each.name: scores[each.name] for each in emitter.shapes() if each.name in scores}
    SCORES.write_text(_as_json(board), "utf-8")
    PAGE.write_text(page(board), "utf-8")


def page(board: Board) -> str:
    before, rest = PAGE.read_text("utf-8").split(_TABLE)
    between = rest.partition(_SHAPES)[0].lstrip("\n").partition("\n\n")[2]
    return f"{before}{_TABLE}\n{table(board)}\n\n{between}{_SHAPES}\n{details(board)}\n"


def table(board: Board) -> str:
    heads = ["Emitter", "Shapes", "Wrong", "Untested", "Confirmed", "Unconfirmed", "Missing", "With `--sql`"]
    lines = [f"| {' | '.join(heads)} |", "|---|" + "--:|" * (len(heads) - 1)]
    for name, by_shape in board.items():
        scores = by_shape.values()
        figures = (
            len(scores),
            sum(bool(each.missing) for each in scores),
            sum(bool(each.untested) for each in scores),
            sum(each.confirmed for each in scores),
            sum(len(each.unconfirmed) for each in scores),
            sum(len(each.missing) for each in scores),
            sum(len(each.missing_with_sql) for each in scores),
        )
        lines.append(f"| {EMITTERS[name].title} | {' | '.join(map(str, figures))} |")
    return "\n".join(lines)


def details(board: Board) -> str:
    """List each shape that an emitter gets wrong or is untested on, with its SQL."""
    found: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, scores in board.items():
        for shape in (each for each in EMITTERS[name].shapes() if each.name in scores):
            if fault := _fault(scores[shape.name]):
                found[shape.name, shape.sql][fault].append(f"`{name}`")

    def sections() -> Iterator[str]:
        for (shape, sql), faults in sorted(found.items()):
            yield f"### {shape}\n\n```sql\n{sql}\n```\n"
            yield "".join(f"- {', '.join(names)}: {fault}\n" for fault, names in faults.items())

    return "\n".join(sections()).rstrip()


def _fault(score: Score) -> str:
    if score.untested:
        return f"untested, as {score.untested}"
    return ", ".join(f"`{each}`" + " †" * (each in score.missing_with_sql) for each in score.missing)


def _as_json(board: Board) -> str:
    """With a line for each shape, a diff shows which have changed."""

    def lines(scores: dict[str, Score]) -> str:
        return ",\n".join(
            f'  "{name}": {msgspec.json.encode(each).decode()}' for name, each in scores.items()
        )

    return "{\n" + ",\n".join(f'"{name}": {{\n{lines(each)}\n}}' for name, each in board.items()) + "\n}\n"
