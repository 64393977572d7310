"""The `pyspark` engine runs a batch in a driver of its own."""

from dataclasses import replace

from lab.components.failures import require_success
from lab.components.jvm.warm import run_jvm_client
from lab.components.spark import client as spark
from lab.components.spark.pipeline import PySparkPipeline
from lab.components.spark.reuse import may_stay_warm
from lab.core.engine import Context, Engine, RunRef, as_text
from lab.core.python_imports import local_imports
from lab.core.server import Client, Launch, Site
from lab.runtimes.job_settings import with_job_settings
from lab.runtimes.stack import jars_artifact

_RUN_ID = "spark.openlineage.applicationRunId"
_DEFAULT_HEAP_MIB = 1024
# The JVM's own memory, and the job's Python.
_BESIDE_HEAP_MIB = 1024


class SparkEngine(Engine[PySparkPipeline]):
    name = "spark"
    packages = "spark"
    models = (PySparkPipeline,)

    def start(self, context: Context, run: RunRef, pipeline: PySparkPipeline) -> None:
        require_success(context, run.name, lambda: _run_driver(context, run, pipeline))


def _run_driver(context: Context, run: RunRef, pipeline: PySparkPipeline) -> int:
    lab, name = context.lab, run.name
    script = lab.folder / pipeline.file
    jars = [jars_artifact(name)] if pipeline.jars else []
    jars += [spark.JDBC_DRIVER] if context.endpoints.url("database") else []
    settings = {"spark.app.name": name}
    # Executors on other machines need the modules that the job's functions come from.
    if context.endpoints.url("spark"):
        modules = [path.as_uri() for path in local_imports(lab.folder, script) if path.is_file()]
        settings |= {"spark.submit.pyFiles": ",".join(modules)} if modules else {}
    settings |= {key: as_text(value) for key, value in pipeline.config.items()}
    heap_mib = pipeline.driver_heap_mib or _DEFAULT_HEAP_MIB

    def launch(site: Site) -> Launch:
        # An argument, since the file of settings must be the same for each run of a warm driver.
        run_id = ["--conf", f"{_RUN_ID}={settings.get(_RUN_ID, run.id)}"]
        program = [*run_id, script.as_uri(), *map(as_text, pipeline.args)]
        driver = spark.launch_driver(
            site, program, settings=settings, jars=jars, folder=lab.folder, heap_mib=heap_mib
        )
        paths = f"{driver.environment['PYTHONPATH']}:{lab.folder}"
        return replace(
            driver,
            environment={**driver.environment, "PYTHONPATH": paths, "PYTHONDONTWRITEBYTECODE": "1"},
            host_paths=(*driver.host_paths, script.parent),
        )

    client = Client(name, launch, (*spark.ARTIFACTS, *jars), memory_limit_mib=heap_mib + _BESIDE_HEAP_MIB)
    client = with_job_settings(lab, client)
    return run_jvm_client(context, client, spark.MAIN_CLASS, warm=may_stay_warm(context, pipeline))


ENGINE = SparkEngine()
