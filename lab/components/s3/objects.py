"""Buckets and objects are managed through boto3."""

import base64
import hashlib
import itertools
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import botocore.session
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from lab.core.endpoints import Endpoints
from lab.core.errors import ServiceError

_MOST_KEYS_PER_DELETE = 1000
_MIB = 2**20


def _add_content_md5(request: Any, **_: object) -> None:
    """botocore now sends only a CRC32 with a deletion, which older stores refuse."""
    digest = hashlib.md5(request.body, usedforsecurity=False).digest()
    del request.headers["Content-MD5"]
    request.headers["Content-MD5"] = base64.b64encode(digest).decode()


class Objects:
    def __init__(self, endpoints: Endpoints) -> None:
        self._url, access = endpoints.url("s3"), endpoints.properties("s3")
        self._region = access["region"]
        # The user's own AWS profile has no say here, and may not even exist.
        unset = (None, None, None, None)
        session = botocore.session.Session(
            dict.fromkeys(("profile", "config_file", "credentials_file"), unset)
        )
        self._s3: Any = session.create_client(
            "s3",
            endpoint_url=self._url,
            region_name=self._region,
            aws_access_key_id=access["access_key"],
            aws_secret_access_key=access["secret_key"],
            config=Config(
                s3={"addressing_style": "path"},
                connect_timeout=5,
                retries={"mode": "standard", "total_max_attempts": 3},
                # Stores other than Amazon's lag behind its newer checksums.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            ),
        )
        self._s3.meta.events.register("before-sign.s3.DeleteObjects", _add_content_md5)

    @contextmanager
    def _service_errors(self) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError) as error:
            raise ServiceError(f"The S3 store at {self._url} failed: {error}", "See `lab status`.") from None

    def has_bucket(self, bucket: str) -> bool:
        with self._service_errors():
            try:
                # Not a HEAD request, whose refusal comes without a reason.
                self._s3.list_objects_v2(Bucket=bucket, MaxKeys=1)
            except self._s3.exceptions.NoSuchBucket:
                return False
        return True

    def ensure_bucket(self, bucket: str) -> None:
        if self.has_bucket(bucket):
            return
        region = self._region
        place = {} if region == "us-east-1" else {"CreateBucketConfiguration": {"LocationConstraint": region}}
        with self._service_errors():
            self._s3.create_bucket(Bucket=bucket, **place)

    def listing(self, bucket: str, prefix: str) -> Iterator[tuple[str, str]]:
        """Yield the key and the ETag of each object in the folder `prefix`."""
        folder = f"{prefix.strip('/')}/" if prefix.strip("/") else ""
        with self._service_errors():
            for page in self._s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=folder):
                yield from ((each["Key"], each["ETag"]) for each in page.get("Contents", ()))

    def lines(self, bucket: str, key: str) -> Iterator[bytes]:
        with self._service_errors():
            yield from self._s3.get_object(Bucket=bucket, Key=key)["Body"].iter_lines(_MIB)

    @contextmanager
    def downloaded(self, bucket: str, key: str) -> Iterator[IO[bytes]]:
        """Give a copy of an object in which one can seek. A large one is in a file that has no name."""
        with tempfile.SpooledTemporaryFile(8 * _MIB) as file:
            with self._service_errors():
                shutil.copyfileobj(self._s3.get_object(Bucket=bucket, Key=key)["Body"], file)
            file.seek(0)
            yield file

    def put(self, bucket: str, key: str, content: bytes) -> None:
        with self._service_errors():
            self._s3.put_object(Bucket=bucket, Key=key, Body=content)

    def empty(self, bucket: str, prefix: str) -> None:
        self.delete(bucket, [key for key, _ in self.listing(bucket, prefix)])

    def delete(self, bucket: str, keys: Iterable[str]) -> None:
        keys = iter(keys)
        with self._service_errors():
            while batch := list(itertools.islice(keys, _MOST_KEYS_PER_DELETE)):
                doomed = {"Objects": [{"Key": key} for key in batch]}
                for error in self._s3.delete_objects(Bucket=bucket, Delete=doomed).get("Errors", ()):
                    raise ServiceError(f"Could not delete s3://{bucket}/{error['Key']}: {error['Message']}")
