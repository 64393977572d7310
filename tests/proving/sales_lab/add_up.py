import json
import uuid
from collections import defaultdict

import botocore.session
from lineage_emitters.batch import reported_run
from lineage_emitters.datasets import Dataset, Output, Use

s3 = botocore.session.Session().create_client("s3")
paid = defaultdict(list)
for each in s3.list_objects_v2(Bucket="shop", Prefix="sales/")["Contents"]:
    for sale in map(json.loads, s3.get_object(Bucket="shop", Key=each["Key"])["Body"].iter_lines()):
        if sale["status"] == "paid":
            paid[sale["buyer"]["country"]].append(sale)
rows = [
    {
        "country": country,
        "total": sum(sale["amount"] for sale in sales),
        "longest_note": max(len(sale["note"]) for sale in sales),
        "batch": str(uuid.uuid4()),
    }
    for country, sales in paid.items()
]
s3.put_object(Bucket="shop", Key="totals/all.jsonl", Body="\n".join(map(json.dumps, rows)))

source = Dataset("s3://shop", "sales", dict.fromkeys(["amount", "buyer", "note", "status", "till"], "string"))
columns = {
    "country": source.used(Use.IDENTITY, "buyer"),
    # The note belongs to longest_note.
    "total": source.used(Use.AGGREGATION, "amount", "note"),
}
with reported_run("add-up") as run:
    run.reads(source)
    run.writes(
        Output(
            Dataset("s3://shop", "totals", dict.fromkeys(rows[0], "string")),
            columns=columns,
            rows=source.used(Use.FILTER, "status") + source.used(Use.GROUP_BY, "buyer"),
        )
    )
