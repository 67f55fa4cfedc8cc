"""The runtimes against the real programs: what each refuses, how it reads the rest, and which of two sizes wins."""

import os
import re
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from qoslint.runtimes import table
from qoslint.runtimes.grammar import read_size, suggest_spelling
from tests.builders import container, pod, report
from tests.support import tool

pytestmark = pytest.mark.slow

MI = 2**20
REFUSED = "refused"
# Every program gets all of these, and some spellings of its own.
SPELLINGS = (
    "512", "536870912", "512m", "512M", "512mb", "512MB", "512Mi", "512MiB", "512mib", "1g", "2G", "1gb", "1GB", "1Gi",
    "1GiB", "1.5g", "1.5GB", "1.5GiB", "524288k", "524288kB", "1e+06", "5.36870912e+08", "512 m",
)  # fmt: skip


def run(*command, env=None):
    return subprocess.run(command, env=os.environ | (env or {}), capture_output=True, text=True, timeout=120)


def java(size):
    done = run(tool("java"), f"-Xmx{size}", "-XX:+UseSerialGC", "-XX:+PrintFlagsFinal", "-version")
    return REFUSED if done.returncode else int(re.search(r" MaxHeapSize += (\d+)", done.stdout)[1])


def node(size):
    done = run(
        tool("node"),
        f"--max-old-space-size={size}",
        "--max-semi-space-size=1",
        "-p",
        "v8.getHeapStatistics().heap_size_limit",
    )
    return REFUSED if done.returncode else int(done.stdout) - 3 * MI  # less the young generation


def go(size):
    """A program does not tell its limit, so only refusals are compared."""
    return (
        REFUSED
        if "malformed GOMEMLIMIT" in run(tool("kustomize"), "version", env={"GOMEMLIMIT": size}).stderr
        else None
    )


def ask_server(command, path, question, answer):
    """Starts a server on a socket of its own, and returns the number in its answer."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd=path.parent) as server:
        try:
            while server.poll() is None:
                with socket.socket(socket.AF_UNIX) as client:
                    if client.connect_ex(str(path)) == 0:
                        client.sendall(question)
                        return int(re.search(answer, client.recv(65536))[1])
                time.sleep(0.02)
            return REFUSED
        finally:
            server.kill()


@pytest.fixture
def programs(tmp_path_factory):
    def redis(size):
        path = tmp_path_factory.mktemp("redis") / "socket"
        command = (tool("redis-server"), "--port", "0", "--unixsocket", path, "--maxmemory", size)
        return ask_server(command, path, b"CONFIG GET maxmemory\r\n", rb"\r\n(\d+)\r\n$")

    def memcached(size):
        path = tmp_path_factory.mktemp("memcached") / "socket"
        command = (tool("memcached"), "-u", "root", "-s", path, "-m", size)  # only root needs -u, and others ignore it
        return ask_server(command, path, b"stats settings\r\n", rb"maxbytes (\d+)")

    def postgres(size):
        folder = tmp_path_factory.mktemp("postgres")
        (folder / "postgresql.conf").touch()
        done = run(tool("postgres"), "-C", "shared_buffers", "-D", folder, "-c", f"shared_buffers={size}")
        return REFUSED if done.returncode else int(done.stdout) * 8192

    def mysql(size):
        done = run(tool("mysqld"), "--no-defaults", f"--innodb-buffer-pool-size={size}", "--verbose", "--help")
        return (
            REFUSED
            if "[ERROR]" in done.stderr
            else int(re.search(r"(?m)^innodb-buffer-pool-size +(\d+)", done.stdout)[1])
        )

    def mongodb(size):
        done = run(tool("mongod"), f"--wiredTigerCacheSizeGB={size}", "--outputConfig")
        return REFUSED if done.returncode else int(float(re.search(r"cacheSizeGB: (\S+)", done.stdout)[1]) * 2**30)

    return {
        "java": java,
        "node": node,
        "go": go,
        "redis": redis,
        "memcached": memcached,
        "postgres": postgres,
        "mysql": mysql,
        "mongodb": mongodb,
    }


@pytest.mark.parametrize(
    ("program", "runtime", "own", "smallest"),
    [
        ("java", table.JVM, ("0", "1m", "0x20000000", "0512m", "", "Mi"), 0),
        ("node", table.NODE, ("+512", "0x200", "0512"), 0),
        ("go", table.GO, ("off", "", "512B", "1TiB", "512KiB", "MiB"), 0),
        ("redis", table.REDIS, ("1tb", "512b", "-1", "Mi"), 0),
        ("memcached", table.MEMCACHED, ("1", "2", "2g"), 0),
        ("postgres", table.POSTGRESQL, ("512 MB", "1TB", "64kB", "536870912B", "1073741824"), 0),
        ("mysql", table.MYSQL, ("1T",), 5 * MI),
        ("mongodb", table.MONGODB, ("1.5", ".5", "0.25", "0.2", "10000", "10001"), 0),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_grammar_agrees_with_its_program(program, runtime, own, smallest, programs):
    grammar = runtime.settings[0].grammar
    suggestions = [suggestion[0] for size in SPELLINGS if (suggestion := suggest_spelling(size, grammar))]
    sizes = list(dict.fromkeys((*SPELLINGS, *own, *suggestions)))
    with ThreadPoolExecutor(2) as pool:
        answers = dict(zip(sizes, pool.map(programs[program], sizes), strict=True))
    predicted = {}
    for size, answer in answers.items():
        reading = read_size(size, grammar)
        predicted[size] = REFUSED if reading.is_refused else answer and max(int(reading.amount or 0), smallest)
    assert predicted == answers
    assert REFUSED in answers.values()
    assert REFUSED not in [answers[size] for size in suggestions]


def predicted_heap(command, variables):
    env = [{"name": name, "value": value} for name, value in variables.items()]
    findings = report(pod(container(limits={"memory": "64Mi"}, command=command, env=env)))["findings"]
    (message,) = (each["message"] for each in findings if each["rule"] == "runtime-exceeds-limit")
    return int(re.search(r" (\d+)Mi of heap", message)[1]) * MI


@pytest.mark.parametrize(
    ("options", "variables"),
    [
        ("-Xmx200m -XX:MaxHeapSize=100m", {}),
        ("-Xmx200m -XX:MaxRAMPercentage=100", {}),
        ("", {"JAVA_TOOL_OPTIONS": "-Xmx300m", "JDK_JAVA_OPTIONS": "-Xmx400m", "JAVA_OPTS": "-Xmx500m"}),
        ("-Xmx200m", {"JAVA_TOOL_OPTIONS": "-Xmx300m", "JDK_JAVA_OPTIONS": "-Xmx400m"}),
        ("-Xmx200m", {"_JAVA_OPTIONS": "-Xmx100m '-Xmx300m'"}),
        ("-Xmx200m -cp lib Main -Xmx300m", {}),
    ],
)
def test_the_heap_that_java_picks_is_the_one_that_is_judged(options, variables, here):
    arguments = ["-XX:+UseSerialGC", "-XX:+PrintFlagsFinal", *options.split()]
    done = run(tool("java"), *arguments, env=variables)
    assert predicted_heap(["java", *arguments], variables) == int(re.search(r" MaxHeapSize += (\d+)", done.stdout)[1])


@pytest.mark.parametrize(
    ("options", "variable"),
    [
        ("--max-old-space-size=300 --max_old_space_size=200 app.js", ""),
        ("--max-old-space-size=200 app.js", "--max-old-space-size=300"),
        ("-r fs app.js --max-old-space-size=200", "--max-old-space-size=300"),
    ],
)
def test_the_heap_that_node_picks_is_the_one_that_is_judged(options, variable, here):
    (here / "app.js").write_text("console.log(require('v8').getHeapStatistics().heap_size_limit)")
    arguments, variables = ["--max-semi-space-size=1", *options.split()], {"NODE_OPTIONS": variable}
    done = run(tool("node"), *arguments, env=variables)
    assert predicted_heap(["node", *arguments], variables) == int(done.stdout) - 3 * MI
