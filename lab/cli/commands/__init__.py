"""Each command is the function of its own name, in the module of that name.

`lab --help` prints the summaries below, so that it imports no command. To add one, add its module and a line.
"""

SUMMARIES = {
    "up": "Fetch, start, run every pipeline and verify.",
    "down": "Stop the jobs, then the servers.",
    "reset": "Empty the data and the lineage, and keep the servers up.",
    "produce": "Send one more batch through the lab's producer.",
    "run": "Start streaming pipelines, or run batch ones.",
    "stop": "Stop streaming pipelines.",
    "status": "Show each server and pipeline, with its state and URL.",
    "list": "Show all your labs on this machine, running or stopped.",
    "query": "Run SQL over the lab's datasets, by their short names.",
    "peek": "Show the first or last rows of DATASET.",
    "logs": "Print the end of a server's or a pipeline's log.",
    "env": 'Print the lab\'s endpoints as shell exports: eval "$(lab env)".',
    "open": "Print a page's link and open it.",
    "doctor": "Check that the lab can run here, and whether it can offline.",
    "fetch": "Download everything that the lab needs, and start nothing.",
    "render": "Write the lab's servers as a compose project.",
    "init": "Write a project of your own, from a template.",
    "verify": "Check lineage against a contract, and a running lab's data.",
    "graph": "Print the lineage graph as text, a picture or a page.",
    "snapshot": "Print a contract that the present graph passes.",
    "diff": "Compare the lineage of two sources.",
    "impact": "Show what lies downstream of NODE.",
    "trace": "Show what lies upstream of NODE.",
    "why": "Rank the likely root causes of trouble in DATASET.",
    "history": "List the runs of NODE, and its changes of schema and SQL.",
    "capture": "Run a command and save its OpenLineage events.",
    "journal": "Run the journal alone, on loopback, until it is interrupted.",
    "record": "Save the journal and the contract, for `lab replay`.",
    "replay": "Play a recording into the live page and Marquez, with no engine.",
    "drill": "Break the running lab on purpose.",
    "prove": "Test column lineage by changing one input column at a time.",
}
