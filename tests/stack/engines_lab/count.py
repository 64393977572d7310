import os
import sys
from pathlib import Path

from lineage_emitters.batch import reported_run
from lineage_emitters.datasets import Dataset

with reported_run("count") as run:
    run.reads(Dataset("file", "result.txt"))
    run.writes(Dataset("file", "count.txt"))
    lines = Path(os.environ["RESULT_FILE"]).read_text("utf-8").splitlines()
    Path(sys.argv[1]).write_text(str(len(lines)))
