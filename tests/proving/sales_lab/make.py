import json

import botocore.session

sales = [
    {"amount": n, "buyer": {"country": "abc"[n % 3]}, "note": "n" * n, "status": "paid" if n % 4 else "open"}
    for n in range(24)
]
s3 = botocore.session.Session().create_client("s3")
for part in (0, 1):
    s3.put_object(Bucket="shop", Key=f"sales/{part}.jsonl", Body="\n".join(map(json.dumps, sales[part::2])))
