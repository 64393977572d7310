"""docs/tutorial.md, followed block by block."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from lab.testing import Lab

pytestmark = [pytest.mark.stack, pytest.mark.extended]

PAGE = Path(__file__).parents[2] / "docs" / "tutorial.md"


def apply_diff(file, diff):
    """Each hunk is a line of the file, and the lines to add below it."""
    text = file.read_text()
    for anchor, added in re.findall(r"^ (.*\n)((?:\+.*\n)+)", diff, re.MULTILINE):
        assert text.count(f"\n{anchor}") == 1
        text = text.replace(f"\n{anchor}", f"\n{anchor}{re.sub(r'(?m)^[+]', '', added)}")
    file.write_text(text)


def test_the_tutorial(tmp_path):
    folder, project = tmp_path, tmp_path / "my-lab"
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    said, exit_codes = "", []
    with Lab(project / ".lab") as own:
        for language, block in re.findall(r"```(\w+)\n(.*?)```", PAGE.read_text(), re.DOTALL):
            if language == "python":
                first_line, _, code = block.partition("\n")
                with (folder / first_line.split()[1]).open("a") as file:
                    file.write(code)
            elif language == "diff":
                apply_diff(folder / "lab.yaml", block)
            elif language == "text":
                assert [line for line in block.splitlines() if line.strip() not in said] == [], said
            else:
                for line in block.splitlines():
                    if line.startswith("cd "):
                        folder /= line.split()[1]
                        continue
                    if line.startswith("lab down"):
                        own.assert_edges("item_sales.*", inputs=["shop.orders"], outputs=["shop.item_sales"])
                        contract = (project / "lineage.yaml").read_text()
                    # On the native runtime, even where the suite has an engine.
                    line = line.replace("lab up", "lab up --runtime native")
                    result = subprocess.run(
                        line, shell=True, cwd=folder, env=environment, capture_output=True
                    )
                    said = (result.stdout + result.stderr).decode()
                    print(f"$ {line}\n{said}")
                    assert result.returncode == ("# exits 1" in line)
                    exit_codes.append(result.returncode)
        assert not own.home.exists()
    assert exit_codes.count(1) == 1
    assert "shop/item_sales" in contract
    assert "# Any field can make an order malformed" in contract
