"""The `pyspark` engine."""

from dataclasses import replace

from lab.components.spark import client as spark
from lab.core.server import Client, Launch, Site
from lab.definition.lab_file import PySparkPipeline, as_text
from lab.pipelines.context import Context, Run
from lab.pipelines.sources import local_imports
from lab.runtimes.stack import jars_artifact


def run(context: Context, name: str, pipeline: PySparkPipeline, this_run: Run) -> int:
    lab = context.lab
    script = lab.folder / pipeline.file
    jars = [jars_artifact(name)] if pipeline.jars else []
    settings = {"spark.app.name": name, "spark.openlineage.applicationRunId": this_run.id}
    # Executors on other machines need the modules that the job's functions come from.
    if context.endpoints.spark_master:
        modules = [path.as_uri() for path in local_imports(lab, script) if path.is_file()]
        settings |= {"spark.submit.pyFiles": ",".join(modules)} if modules else {}
    settings |= {key: as_text(value) for key, value in pipeline.config.items()}

    def launch(site: Site) -> Launch:
        program = [script.as_uri(), *map(as_text, pipeline.args)]
        driver = spark.launch_driver(site, program, settings=settings, jars=jars, folder=lab.folder)
        paths = f"{driver.environment['PYTHONPATH']}:{lab.folder}"
        return replace(
            driver,
            environment={**driver.environment, "PYTHONPATH": paths, "PYTHONDONTWRITEBYTECODE": "1"},
            host_paths=(*driver.host_paths, script.parent),
        )

    return context.runtime.run_client(Client(name, launch, (*spark.ARTIFACTS, *jars)), context.log(name))
