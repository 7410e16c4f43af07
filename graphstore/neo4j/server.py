"""A Neo4j with Browser on this machine, which needs neither Docker nor a system Java."""

import json
import logging
import os
import re
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from urllib.parse import SplitResult

import psutil
from filelock import FileLock

from ..errors import StoreError
from ..location import home
from .jars import java_command

log = logging.getLogger(__name__)

BOLT_PORT, HTTP_PORT = 7687, 7474
STYLE_SHEET = Path(__file__).with_name("browser_style.json")
KEPT = "kept"  # the folder of what was worked out from the graph, while the server runs
_LOOPBACK = "127.0.0.1"
_PATIENCE = 180.0


@dataclass(frozen=True)
class Running:
    """A local server's process, ports and heap."""

    pid: int
    bolt_port: int
    http_port: int
    heap: str | None = None

    @property
    def address(self) -> str:
        """What to give as the store."""
        return f"bolt://{_LOOPBACK}:{self.bolt_port}"

    @property
    def browser(self) -> str:
        """Where Neo4j Browser is."""
        return f"http://{_LOOPBACK}:{self.http_port}/browser/"


class LocalServer:
    """A Neo4j with Browser on this machine, for its owner alone.

    Parameters
    ----------
    folder
        Where its data, settings and password are. By default `neo4j` in regfuse's data folder.

    Examples
    --------
    >>> LocalServer("my-neo4j").status() is None
    True
    """

    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = Path(folder or home() / "neo4j").expanduser().resolve()
        self.password_file = self.folder / "password"
        self._record = self.folder / "server.json"
        self._imported = self.folder / "imported"
        self._lock = FileLock(self.folder / "server.lock")
        self._home_option = f"--home-dir={self.folder}"

    def status(self) -> Running | None:
        """The running server, if any. Process ids are reused, so its command line must match."""
        with suppress(psutil.Error):
            last = self._last_run()
            if last and self._home_option in psutil.Process(last.pid).cmdline():
                return last
        return None

    def address(self) -> str:
        """What to give as the store, while the server runs."""
        if not (running := self.status()):
            raise StoreError("The local Neo4j is not running. Start it with `regfuse neo4j start`.")
        return running.address

    def serves(self, address: SplitResult) -> Running | None:
        """The running server, if this is its address."""
        running = self.status()
        here = address.hostname in (_LOOPBACK, "localhost")
        return (
            running
            if running and here and running.bolt_port == (address.port or BOLT_PORT)
            else None
        )

    def password_for(self, address: SplitResult) -> str | None:
        """The generated password, which goes to no other server."""
        return self.password_file.read_text().strip() if self.serves(address) else None

    def start(
        self, *, bolt_port: int = BOLT_PORT, http_port: int = HTTP_PORT, heap: str | None = None
    ) -> Running:
        """Start the server unless it runs, and return once it answers.

        Parameters
        ----------
        bolt_port
            The port for queries.
        http_port
            The port for Browser.
        heap
            The most memory for the server's heap, such as 8g; by default half of the machine's.

        Returns
        -------
        Running
            Its `address`, to give as the store, and where its `browser` is.

        Examples
        --------
        >>> running = LocalServer().start(heap="2g")  # doctest: +SKIP
        >>> open_store(running.address).releases()  # doctest: +SKIP
        []
        """
        ports = {"bolt_port": bolt_port, "http_port": http_port}
        for option, port in ports.items():
            if not 0 < port < 2**16:
                raise StoreError(f"`{option}=` must be from 1 to 65535; got {port}.")
        if heap and not re.fullmatch(r"[1-9]\d*[mMgG]", heap):
            raise StoreError(f"`heap=` should look like 512m or 8g; got {heap!r}.")
        if bolt_port == http_port:
            raise StoreError(f"`bolt_port=` and `http_port=` must differ; both are {bolt_port}.")
        self.folder.mkdir(parents=True, exist_ok=True)
        self.folder.chmod(0o700)
        with self._lock:
            if running := self.status():
                return running
            for option, port in ports.items():
                if not _is_free(port):
                    raise StoreError(f"Port {port} is taken. Choose another with `{option}=`.")
            self._configure(bolt_port, http_port)
            if not self.password_file.exists():
                self._set_password()
            self._install_import()
            shutil.rmtree(self.folder / KEPT, ignore_errors=True)
            return self._launch(bolt_port, http_port, heap)

    def resume(self) -> Running:
        """Start the server unless it runs, as it last ran, or on the next free ports."""
        if running := self.status():
            return running
        log.info("Starting the local Neo4j. `regfuse neo4j stop` ends it.")
        last = self._last_run() or Running(0, BOLT_PORT, HTTP_PORT)
        bolt_port = next(port for port in count(last.bolt_port) if _is_free(port))
        http_port = next(p for p in count(last.http_port) if p != bolt_port and _is_free(p))
        return self.start(bolt_port=bolt_port, http_port=http_port, heap=last.heap)

    def stop(self) -> bool:
        """Stop the server, and say whether it was running. Its data stays."""
        return self._end(_PATIENCE)

    @contextmanager
    def draft_database(self) -> Iterator[Path]:
        """A folder in which a tool can build a database, for one writer at a time."""
        for abandoned in self.folder.glob("importing-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix="importing-", dir=self.folder) as draft:
            shutil.copytree(self.folder / "conf", Path(draft, "conf"))
            yield Path(draft)

    def run_tool(self, folder: Path, *arguments: str) -> None:
        """Run neo4j-admin on the server's folder or on a draft."""
        # It ends before the optimising compiler would pay.
        quick = ["-Xmx1g", "-XX:TieredStopAtLevel=1"]
        process = self._spawn(folder, [*quick, "org.neo4j.cli.AdminTool", *arguments])
        try:
            if process.wait():
                raise self._failure(f"failed at {' '.join(arguments[:2])!r}")
        finally:
            process.kill()

    def restart_with(self, draft: Path) -> None:
        """Discard the server's database, and serve the draft's in its place."""
        with self._lock:
            if not (running := self.status()):
                raise StoreError("The local Neo4j was stopped meanwhile. Start it, and try again.")
            self._end(patience=0)
            (draft / "data").rename(self._imported)
            self.start(bolt_port=running.bolt_port, http_port=running.http_port, heap=running.heap)

    def _last_run(self) -> Running | None:
        with suppress(OSError, ValueError, TypeError):
            return Running(**json.loads(self._record.read_text()))

    def _install_import(self) -> None:
        """Move a complete import into place. If this is cut short, the next start ends it."""
        for part in ("databases", "transactions"):
            new, old = self._imported / part / "neo4j", self.folder / "data" / part / "neo4j"
            if new.exists():
                shutil.rmtree(old, ignore_errors=True)
                new.rename(old)
        shutil.rmtree(self._imported, ignore_errors=True)

    def _end(self, patience: float) -> bool:
        if not (running := self.status()):
            return False
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(running.pid)
            process.terminate()
            deadline = time.monotonic() + patience
            # The first thread can be a zombie while others still hold the ports and the files.
            while process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
                if time.monotonic() >= deadline:
                    process.kill()  # Neo4j recovers from its log at the next start.
                time.sleep(0.05)
        return True

    def _configure(self, bolt_port: int, http_port: int) -> None:
        # Even with telemetry off, Browser calls outside services unless this policy forbids it.
        policy = (
            "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
            "base-uri 'none'; object-src 'none'; frame-ancestors 'none'; "
            f"connect-src 'self' ws://{_LOOPBACK}:{bolt_port} http://{_LOOPBACK}:{bolt_port}"
        )
        settings = {
            "server.default_listen_address": _LOOPBACK,
            "server.bolt.listen_address": f"{_LOOPBACK}:{bolt_port}",
            "server.bolt.advertised_address": f"{_LOOPBACK}:{bolt_port}",
            "server.http.listen_address": f"{_LOOPBACK}:{http_port}",
            "server.http.advertised_address": f"{_LOOPBACK}:{http_port}",
            # Otherwise LOAD CSV could read the whole folder, the password included.
            "server.directories.import": "import",
            "server.memory.pagecache.size": "512m",
            "db.tx_log.rotation.retention_policy": "keep_none",
            "db.tx_log.preallocate": "false",
            "dbms.usage_report.enabled": "false",
            "client.allow_telemetry": "false",
            "dbms.security.http_static_content_security_policy_header": policy,
            # Browser would bury each drawing under all the edges between its nodes.
            "browser.post_connect_cmd": f"config autoComplete: false; {style_command()}",
        }
        for name in ("conf", "import", "web"):
            (self.folder / name).mkdir(exist_ok=True)
        lines = (f"{name}={value}\n" for name, value in settings.items())
        (self.folder / "conf" / "neo4j.conf").write_text("".join(lines))

    def _set_password(self) -> None:
        if (self.folder / "data" / "databases").exists():
            raise StoreError(f"{self.password_file} is missing. Restore it, or remove its folder.")
        draft = self.password_file.with_suffix(".new")
        draft.touch(0o600)
        draft.write_text(secrets.token_hex(16))
        # With @FILE the password stays out of the process list.
        self.run_tool(self.folder, "dbms", "set-initial-password", f"@{draft.name}")
        draft.rename(self.password_file)

    def _launch(self, bolt_port: int, http_port: int, heap: str | None) -> Running:
        memory = [
            "-XX:InitialRAMPercentage=20",
            f"-Xmx{heap}" if heap else "-XX:MaxRAMPercentage=50",
        ]
        places = [self._home_option, f"--config-dir={self.folder / 'conf'}"]
        process = self._spawn(
            self.folder, [*memory, "org.neo4j.server.CommunityEntryPoint", *places]
        )
        running = Running(process.pid, bolt_port, http_port, heap)
        self._record.write_text(json.dumps(asdict(running)))
        deadline = time.monotonic() + _PATIENCE
        while not (_listening(bolt_port) and _listening(http_port)):
            if process.poll() is not None or time.monotonic() > deadline:
                process.kill()
                raise self._failure("did not start")
            time.sleep(0.1)
        return running

    def _spawn(self, folder: Path, arguments: list[str]) -> "subprocess.Popen[bytes]":
        packages = ("java.nio", "java.io", "sun.nio.ch")
        opens = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in packages]
        places = {"NEO4J_HOME": str(folder), "NEO4J_CONF": str(folder / "conf")}
        with (self.folder / "output.log").open("a") as output:
            return subprocess.Popen(
                # The parallel collector costs a load much less than the default one.
                [*java_command(), "-XX:+UseParallelGC", *opens, *arguments],
                cwd=folder,
                env=os.environ | places,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def _failure(self, what: str) -> StoreError:
        return StoreError(f"Neo4j {what}. See output.log and logs/ in {self.folder}.")


def style_command() -> str:
    """The command, on one line, that gives Browser regfuse's colours and captions."""
    return f"style {json.dumps(json.loads(STYLE_SHEET.read_text()))}"


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((_LOOPBACK, port)) == 0


def _is_free(port: int) -> bool:
    with suppress(OSError), socket.create_server((_LOOPBACK, port)):
        return True
    return False
