"""Compiles a batch's file of SQL with the real Flink, and prints the plans as JSON Lines. Needs PyFlink.

The plans are the whole job's, named `job`, and then each INSERT's by itself, named by its position.
"""

import dataclasses
import json
import sys
from pathlib import Path

from lineage_emitters._plan.reader import read_plan
from lineage_emitters._sql.job import SqlJob
from lineage_emitters._sql.script import read_script


def main(file):
    sys.path.append(str(file.parent))
    script = read_script(file.read_text())
    job = SqlJob(script, file.name, {})
    t_env = job.prepare("batch")

    def show(name, compiled):
        print(json.dumps({"name": name, **dataclasses.asdict(read_plan(t_env, compiled))}))

    show("job", job.compile(t_env))
    for position, insert in enumerate(script.inserts):
        show(position, t_env.compile_plan_sql(insert.for_flink({})))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
