"""A driver's JVM is reused only for a job that can leave nothing in it which the next run would see."""

import re

from lab.components.spark.pipeline import PySparkPipeline
from lab.core.engine import Context
from lab.core.python_imports import local_imports

# Java that is called directly or brought along may keep data in a static field, Hive's database stays
# open in the JVM, and so does a log level. A wrong match costs only time.
_LEAVES_TRACES = re.compile(
    rb"(\b|_)(jvm|gateway)\b|\bjdbc:derby|hive(support|context)|catalogImplementation|setLogLevel"
    rb"|spark\.jars|ClassPath|\badd\s+jars?\b|\busing\s+jar\b",
    re.IGNORECASE,
)


def may_stay_warm(context: Context, pipeline: PySparkPipeline) -> bool:
    lab = context.lab
    # Only the pinned listener is known to forget a run.
    if not context.warm_clients or pipeline.jars or lab.file.openlineage_version:
        return False
    # Their secrets are in the driver's files, which would stay on the disk with it.
    if context.endpoints.token or lab.outside_services().keys() - {"marquez"}:
        return False
    script = lab.folder / pipeline.file
    modules = [script, *local_imports(lab.folder, script, namespace_packages=True)]
    files = (file for each in modules for file in (each.rglob("*.py") if each.is_dir() else [each]))
    texts = [" ".join(pipeline.config).encode(), *(file.read_bytes() for file in files)]
    return not any(map(_LEAVES_TRACES.search, texts))
