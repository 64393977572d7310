"""This program keeps one JVM, and runs an engine's own command line in it once for each request.

It runs on the engine's Python, which lacks the `lab` package. Each job still gets a Python process of its
own, which the command line starts.

Usage: warm_host.py REQUEST_FILE DATA_FOLDER MAIN_CLASS JAVA [OPTION ...]
"""

import functools
import json
import logging
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

from py4j.java_gateway import GatewayParameters, JavaGateway
from py4j.protocol import Py4JError, Py4JJavaError

_POLL_INTERVAL_S = 0.1
# Spark announces an application just before its context can be found. A warm OpenLineage listener may be
# quick enough to miss it, and then calls the job `unknown`. This plugin is ahead of it in the same queue.
_AWAIT_CONTEXT = """
import org.apache.spark.*;
import org.apache.spark.api.plugin.*;
import org.apache.spark.scheduler.*;

public class AwaitContext extends SparkListener implements SparkPlugin, DriverPlugin {
    private volatile SparkContext context;

    public DriverPlugin driverPlugin() { return this; }

    public ExecutorPlugin executorPlugin() { return null; }

    public java.util.Map init(SparkContext created, PluginContext unused) {
        context = created;
        // Executors in other processes lack this class.
        context.conf().remove("spark.plugins.defaultList");
        context.addSparkListener(this);
        return new java.util.HashMap();
    }

    public void onApplicationStart(SparkListenerApplicationStart event) {
        while (SparkContext$.MODULE$.getActive().isEmpty() && !context.isStopped()) {
            java.util.concurrent.locks.LockSupport.parkNanos(1000000L);
        }
    }
}
"""


@functools.cache
def _loader_with_plugin(gateway: JavaGateway) -> Any:
    """Spark brings this compiler along for the code that it generates."""
    compiler = gateway.jvm.org.codehaus.janino.SimpleCompiler()
    compiler.cook(_AWAIT_CONTEXT)
    return compiler.getClassLoader()


def _submit_to_spark(gateway: JavaGateway, arguments: Any) -> int:
    spark = gateway.jvm.org.apache.spark
    gateway.jvm.Thread.currentThread().setContextClassLoader(_loader_with_plugin(gateway))
    gateway.jvm.System.setProperty("spark.plugins.defaultList", "AwaitContext")
    try:
        spark.deploy.SparkSubmit().doSubmit(arguments)
    except Py4JJavaError as error:
        if error.java_exception.getClass().getSimpleName() != "SparkUserAppException":
            raise
        exit_code = int(error.java_exception.exitCode())
    else:
        exit_code = 0
    # The end of a cold JVM would stop a context that the job has left open, and close its file systems.
    context = getattr(getattr(spark, "SparkContext$"), "MODULE$").getActive()
    if context.isDefined():
        context.get().stop()
    gateway.jvm.org.apache.hadoop.fs.FileSystem.closeAll()
    # A failed job's last lines may still be on their way.
    for thread in gateway.jvm.Thread.getAllStackTraces().keySet().toArray() if exit_code else ():
        if thread.getName() == "redirect output":
            thread.join(1000)
    return exit_code


def _submit_to_flink(gateway: JavaGateway, arguments: Any) -> int:
    """The public `main` is this method, followed by the JVM's exit."""
    jvm = gateway.jvm
    methods = jvm.org.apache.flink.client.cli.CliFrontend._java_lang_class.getDeclaredMethods()
    [main] = (each for each in methods if each.getName() == "mainInternal")
    main.setAccessible(True)
    parameters = gateway.new_array(jvm.Object, 1)
    parameters[0] = arguments
    return int(main.invoke(None, parameters))


# For each main class: the Py4J server on its class path, and the way to run it without ending the JVM.
_ENGINES = {
    "org.apache.spark.deploy.SparkSubmit": ("py4j.GatewayServer", _submit_to_spark),
    "org.apache.flink.client.cli.CliFrontend": (
        "org.apache.flink.api.python.shaded.py4j.GatewayServer",
        _submit_to_flink,
    ),
}


def _scratch_files(data: Path) -> set[Path]:
    """Return what a cold client's end would delete, Spark's own tables too. A mount is the user's folder."""
    found = () if data.is_mount() else (*data.glob("*"), *data.glob("tmp/*"))
    # Flink unpacks its planner there, once.
    return {path for path in found if path.suffix != ".jar"}


def _serve(gateway: JavaGateway, request: Path, data: Path, main_class: str) -> int:
    system, util, thread = gateway.jvm.System, gateway.jvm.java.util, gateway.jvm.Thread.currentThread()
    zone, locale, loader = (
        util.TimeZone.getDefault(),
        util.Locale.getDefault(),
        thread.getContextClassLoader(),
    )
    (data / "tmp").mkdir(exist_ok=True)
    kept = _scratch_files(data)
    while True:
        while not request.exists():
            if not request.parent.exists():
                return 0
            time.sleep(_POLL_INTERVAL_S)
        words = json.loads(request.read_bytes())
        arguments = gateway.new_array(gateway.jvm.String, len(words))
        arguments[:] = words
        # Spark keeps its settings there.
        properties = system.getProperties().clone()
        if exit_code := _ENGINES[main_class][1](gateway, arguments):
            # Through the JVM, so that it follows the job's output. The lab waits for these words.
            system.out.println(f"\nPython process exits with code {exit_code}.")
        system.setProperties(properties)
        util.TimeZone.setDefault(zone)
        util.Locale.setDefault(locale)
        thread.setContextClassLoader(loader)
        for path in _scratch_files(data) - kept:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
        request.with_name("answer").write_text(str(exit_code))
        request.unlink()
        # This gives the run's memory back to the machine.
        system.gc()


def main(request: str, data: str, main_class: str, *java: str) -> int:
    # Py4J logs a traceback for each object that outlives the JVM, which would be taken for the job's own.
    logging.disable()
    # The server listens on loopback, asks for a token, and ends the JVM when its input is closed.
    command = [*java, _ENGINES[main_class][0], "--enable-auth", "--die-on-broken-pipe", "0"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as jvm:
        assert jvm.stdin and jvm.stdout
        # The JVM's own warnings come before the port.
        while not (port := jvm.stdout.readline()).strip().isdigit():
            if not port:
                return jvm.wait()
            sys.stderr.buffer.write(port)
        token = jvm.stdout.readline().decode().strip()
        relay = threading.Thread(target=shutil.copyfileobj, args=(jvm.stdout, sys.stdout.buffer))
        relay.start()
        gateway = JavaGateway(gateway_parameters=GatewayParameters(port=int(port), auth_token=token))
        try:
            return _serve(gateway, Path(request), Path(data), main_class)
        except Py4JJavaError as error:
            print(error, file=sys.stderr)
            return 1
        except Py4JError:
            # The JVM has died, and has said why.
            return 1
        finally:
            jvm.stdin.close()
            relay.join()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
