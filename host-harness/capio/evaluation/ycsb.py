# SPDX-License-Identifier: BSD-2-Clause
"""YCSB with our binding: fetched and compiled into the cache, then run in turns."""

import hashlib
import os
import select
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from capio import outputs, paths
from capio.build import Progress, files, inputs
from capio.build.cache import Versions
from capio.build.job import Job
from capio.build.session import Session
from capio.errors import InputError, TestbedError
from capio.evaluation.model import Block, WrongReplyError

VERSION = "0.17.0"
JARS_SETTING = "CAPIO_YCSB_JARS"
"""Names a folder that holds the jars, for a machine without Maven."""

WORKLOADS = {
    "A": {"readproportion": 0.5, "updateproportion": 0.5},
    "B": {"readproportion": 0.95, "updateproportion": 0.05},
    "F": {"readproportion": 0.5, "updateproportion": 0, "readmodifywriteproportion": 0.5},
}
"""The mixes of YCSB's core workloads, which its jar does not hold."""
# A record is one value in memcached, so an update of one field would shrink it.
_COMMON = {"requestdistribution": "zipfian", "readallfields": "true", "writeallfields": "true"}


class Jar(NamedTuple):
    group: str
    artifact: str
    version: str
    sha256: str

    @property
    def name(self) -> str:
        return f"{self.artifact}-{self.version}.jar"


JARS = (
    Jar(
        "site.ycsb",
        "core",
        VERSION,
        "e1c64d09bfc642715428c2e53ec129b0a98a0e634ee32bf0ae77e5b4eebb3cda",
    ),
    Jar(
        "org.hdrhistogram",
        "HdrHistogram",
        "2.1.4",
        "8e68b9608ab107690350b904eab24087785f69218e5c6acd860d28116eded708",
    ),
    Jar(
        "org.apache.htrace",
        "htrace-core4",
        "4.1.0-incubating",
        "5d45b7904857c3e4ad36b3bcc57be2d2c5f308c69b5f6a58bd86aa7d48a25ef6",
    ),
)

_COPY_GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
_MAVEN_VARIABLES = ("JAVA_HOME", "JAVA_TOOL_OPTIONS", "MAVEN_ARGS", "MAVEN_OPTS")
_SOURCES = Path(__file__).with_name("java")
# The quick compiler is done within the warm-up, and the serial collector has no threads of its own.
_JVM_OPTIONS = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms256m", "-XX:-UsePerfData")
_TURN_SECONDS = 120


def skip_reason() -> str | None:
    """Why YCSB cannot run on this machine, if it cannot."""
    needed = {"java": "default-jdk-headless", "javac": "default-jdk-headless"}
    if not os.environ.get(JARS_SETTING):
        needed["mvn"] = "maven"
    if absent := [command for command in needed if shutil.which(command) is None]:
        packages = " ".join(dict.fromkeys(needed[command] for command in absent))
        return f"YCSB needs {', '.join(absent)} on PATH: sudo apt-get install {packages}"
    return None


class Ycsb(NamedTuple):
    """YCSB and the binding, ready to run."""

    classpath: str
    versions: Versions


def ensure(progress: Progress | None = None) -> Ycsb:
    """Fetch the jars and compile the binding, unless the cache has them."""
    session = Session(paths.cache_dir(), (), progress)
    if given := os.environ.get(JARS_SETTING):
        folder = Path(given).expanduser().absolute()
    else:
        folder = session.obtain("ycsb-download", inputs.key(JARS), _download).path
    if problem := _check(folder):
        raise InputError(f"{JARS_SETTING}: {problem}") if given else TestbedError(problem)
    jars = [str(folder / jar.name) for jar in JARS]
    sources, javac = inputs.read_tree(_SOURCES), inputs.compiler_version("javac")

    def compile_binding(job: Job, product: Path) -> Versions:
        job.step("compiling the binding")
        files.mirror(sources, job.work)
        job.run(["javac", "-cp", os.pathsep.join(jars), "-d", product, *sources])
        return {"ycsb": VERSION, "java": javac.removeprefix("javac ")}

    binding = session.obtain("ycsb", inputs.key(JARS, sources, javac), compile_binding)
    return Ycsb(os.pathsep.join([str(binding.path), *jars]), binding.versions)


def _download(job: Job, product: Path) -> Versions:
    """Maven's own settings say where from."""
    settings = {name: os.environ[name] for name in _MAVEN_VARIABLES if name in os.environ}
    job.step("fetching with Maven")
    wanted = "".join(f"<dependency>{_coordinates(*jar[:3])}</dependency>" for jar in JARS)
    (job.work / "pom.xml").write_text(
        f"<project><modelVersion>4.0.0</modelVersion>{_coordinates('capio', 'jars', '1')}"
        f"<dependencies>{wanted}</dependencies></project>"
    )
    options = ["-DexcludeTransitive", f"-DoutputDirectory={product}"]
    job.run(["mvn", "--batch-mode", _COPY_GOAL, *options], env=settings)
    if problem := _check(product):
        raise TestbedError(f"Maven gave the wrong file: {problem}")
    return {"ycsb": VERSION}


def _coordinates(group: str, name: str, version: str) -> str:
    return f"<groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>"


def _check(folder: Path) -> str | None:
    for jar in JARS:
        try:
            digest = hashlib.sha256((folder / jar.name).read_bytes()).hexdigest()
        except OSError as error:
            return f"cannot read {folder / jar.name}: {error.strerror}"
        if digest != jar.sha256:
            return f"{folder / jar.name} has the SHA-256 {digest}, not {jar.sha256}"
    return None


class Client:
    """One JVM, which takes turns at any number of servers on 127.0.0.1."""

    def __init__(
        self, process: "subprocess.Popen[bytes]", log: Path, settings: Mapping[str, object]
    ) -> None:
        self._process, self._log, self._settings = process, log, settings

    def load(self, port: int) -> None:
        """Store every record."""
        self._turn(port, "tcp", {"dotransactions": "false", "operationcount": 0})

    def run(self, port: int, transport: str, workload: str, operations: int) -> Block:
        """Time some transactions. Raises WrongReplyError unless every reply is right."""
        return self._turn(port, transport, {**WORKLOADS[workload], "operationcount": operations})

    def _turn(self, port: int, transport: str, properties: Mapping[str, object]) -> Block:
        server = {"memcached.port": port, "memcached.transport": transport}
        words = (f"{k}={v}" for k, v in {**self._settings, **server, **properties}.items())
        commands, answers = self._process.stdin, self._process.stdout
        assert commands
        assert answers
        with suppress(BrokenPipeError):  # the missing answer is reported
            os.write(commands.fileno(), f"{' '.join(words)}\n".encode())
        if not select.select([answers], [], [], _TURN_SECONDS)[0]:
            raise TestbedError(f"YCSB did not finish a turn within {_TURN_SECONDS} s")
        verdict, _, rest = answers.readline().decode(errors="replace").strip().partition(" ")
        if verdict == "wrong":
            raise WrongReplyError(rest)
        if verdict != "ok":
            said = self._log.read_text(errors="replace")[-2000:]
            raise TestbedError(f"YCSB failed: {verdict} {rest}\n{said}")
        lost, *nanoseconds = map(int, rest.split())
        return Block(nanoseconds, lost)


@contextmanager
def client(ycsb: Ycsb, records: int, log: Path, timeout_ms: int = 2000) -> Iterator[Client]:
    """Run the JVM for the length of a block. If we are killed, the end of its input ends it."""
    argv = ["java", *_JVM_OPTIONS, "-cp", ycsb.classpath, "capio.Turns"]
    settings = {**_COMMON, "recordcount": records, "memcached.timeout": timeout_ms}
    pipe = subprocess.PIPE
    with (
        outputs.filling(log.parent, [log.name]),
        log.open("wb") as errors,
        subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=errors) as process,
    ):
        try:
            yield Client(process, log, settings)
        finally:
            process.kill()
