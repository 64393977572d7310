"""Run the journal as one of a lab's servers. It may import only the few packages that its container has."""

import argparse
import gc
import os
import sys
from pathlib import Path

from lab.core.endpoints import JOURNAL_TOKEN_VARIABLE
from lab.core.errors import LabError
from lab.runtimes.logs import keep_trimming
from lab.web.logs import log_to_stderr
from lab.web.server import Server, Settings


def _address(text: str) -> tuple[str, str]:
    source, _, target = text.partition("=")
    if not source or not target:
        raise argparse.ArgumentTypeError(f"{text!r} is not like 127.0.0.1:40123=kafka:9092")
    return source, target


def _place(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    return host, int(port)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m lab.web", description="Run the journal.")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--also-on", type=_place, metavar="HOST:PORT")
    parser.add_argument("--store", type=Path, required=True, metavar="FILE")
    parser.add_argument("--forward", metavar="URL")
    parser.add_argument("--address", type=_address, action="append", default=[], metavar="FROM=TO")
    parser.add_argument("--contract", type=Path, metavar="FILE")
    parser.add_argument("--proof", type=Path, metavar="FILE")
    parser.add_argument("--allow-host", action="append", default=[], metavar="NAME")
    parser.add_argument("--trim-logs", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    token = os.environ.get(JOURNAL_TOKEN_VARIABLE) if options.also_on else None
    if options.also_on and not token:
        parser.error(f"--also-on needs a token in {JOURNAL_TOKEN_VARIABLE}")
    log_to_stderr()
    # At Python's default of 700, a quarter of the time to replay events goes to collecting.
    gc.set_threshold(100_000)
    if options.trim_logs:
        keep_trimming(options.trim_logs)
    settings = Settings(
        store=options.store,
        host=options.host,
        port=options.port,
        forward=options.forward,
        api_key=os.environ.get("OPENLINEAGE_API_KEY"),
        addresses=dict(options.address),
        allowed_hosts=tuple(options.allow_host),
        contract=options.contract,
        proof=options.proof,
        also_on=options.also_on,
        token=token,
    )
    try:
        server = Server(settings)
        print(f"The journal listens on {server.url}", flush=True)
        server.run()
    except LabError as error:
        print(error, file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
