"""Runs a file of SQL in an embedded Flink, and prints the errors of some broken ones. Needs PyFlink."""

import json
import sys
from pathlib import Path

from lineage_emitters._sql.job import SqlJob
from lineage_emitters._sql.script import read_script

FILE = """SET 'openlineage.job.owners.team' = 'team:data'; SET 'parallelism.default' = '1';
CREATE TABLE files WITH ('connector'='filesystem', 'format'='csv');
CREATE TABLE people (name STRING) WITH ('connector'='filesystem', 'path'='${env:AT}/in', 'format'='csv');
CREATE TABLE pairs (a STRING, b STRING) WITH ('path'='${env:AT}/pairs') LIKE files;
CREATE TABLE counts (a STRING, b BIGINT) WITH ('path'='${env:AT}/counts') LIKE files;
EXECUTE STATEMENT SET BEGIN // it's one job;
INSERT INTO pairs SELECT p.name, '${env:SECRET}' FROM people p JOIN people q ON p.name = q.name;
INSERT INTO counts
SELECT name, COUNT(*) FROM people GROUP BY name;
END;"""
BROKEN = {
    "syntax": FILE.replace("GROUP BY", "GROUP"),
    "column": FILE.replace("BY name", "BY nmae"),
    "option": FILE.replace("/in',", "/in', 'csv.allow-comments'='${env:SECRET}',"),
    "plan": "SET 'execution.runtime-mode' = 'streaming'; " + FILE,
}


def main(folder):
    (folder / "in").write_text("ada\n")
    variables, errors = {"AT": str(folder), "SECRET": "hunter2'); --"}, {}
    for name, text in BROKEN.items():
        try:
            SqlJob(read_script(text), "job.sql", variables).submit(name, "batch")
        except SystemExit as error:
            errors[name] = error.code
    SqlJob(read_script(FILE), "job.sql", variables).submit("copy", "batch").wait()
    print(json.dumps(errors))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
