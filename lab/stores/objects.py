"""Buckets and objects, through boto3."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import botocore.session
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from lab.core.endpoints import S3Access
from lab.core.errors import ServiceError

_MOST_KEYS_PER_DELETE = 1000


class Objects:
    def __init__(self, access: S3Access) -> None:
        self._access = access
        # The user's own AWS profile has no say here, and may not even exist.
        unset = (None, None, None, None)
        session = botocore.session.Session(
            dict.fromkeys(("profile", "config_file", "credentials_file"), unset)
        )
        self._s3: Any = session.create_client(
            "s3",
            endpoint_url=access.url,
            region_name=access.region,
            aws_access_key_id=access.access_key,
            aws_secret_access_key=access.secret_key,
            config=Config(
                s3={"addressing_style": "path"},
                connect_timeout=5,
                retries={"mode": "standard", "total_max_attempts": 3},
                # Stores other than Amazon's lag behind its newer checksums.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            ),
        )

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError) as error:
            raise ServiceError(
                f"The S3 store at {self._access.url} failed: {error}", "See `lab status`."
            ) from None

    def has_bucket(self, bucket: str) -> bool:
        with self._asking():
            try:
                # Not a HEAD request, whose refusal comes without a reason.
                self._s3.list_objects_v2(Bucket=bucket, MaxKeys=1)
            except self._s3.exceptions.NoSuchBucket:
                return False
        return True

    def create_bucket(self, bucket: str) -> None:
        region = self._access.region
        place = {} if region == "us-east-1" else {"CreateBucketConfiguration": {"LocationConstraint": region}}
        with self._asking():
            self._s3.create_bucket(Bucket=bucket, **place)

    def listing(self, bucket: str, prefix: str) -> Iterator[tuple[str, str]]:
        """The key and the ETag of each object in the folder `prefix`."""
        folder = f"{prefix.strip('/')}/" if prefix.strip("/") else ""
        with self._asking():
            for page in self._s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=folder):
                yield from ((each["Key"], each["ETag"]) for each in page.get("Contents", ()))

    def lines(self, bucket: str, prefix: str) -> Iterator[bytes]:
        return (line for _, line in self.keyed_lines(bucket, prefix))

    def keyed_lines(self, bucket: str, prefix: str) -> Iterator[tuple[str, bytes]]:
        for key, _ in self.listing(bucket, prefix):
            with self._asking():
                body = self._s3.get_object(Bucket=bucket, Key=key)["Body"]
                yield from ((key, line) for line in body.iter_lines(1 << 20))

    def put(self, bucket: str, key: str, content: bytes) -> None:
        with self._asking():
            self._s3.put_object(Bucket=bucket, Key=key, Body=content)

    def empty(self, bucket: str, prefix: str) -> None:
        keys = iter([key for key, _ in self.listing(bucket, prefix)])
        with self._asking():
            while batch := list(itertools.islice(keys, _MOST_KEYS_PER_DELETE)):
                doomed = {"Objects": [{"Key": key} for key in batch]}
                for error in self._s3.delete_objects(Bucket=bucket, Delete=doomed).get("Errors", ()):
                    raise ServiceError(f"Could not delete s3://{bucket}/{error['Key']}: {error['Message']}")
