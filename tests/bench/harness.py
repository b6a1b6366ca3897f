"""Starts Waybook and its peer, talks MCP to them, and takes times."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeVar

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(os.environ.get("WAYBOOK_PROGRAMS", ROOT / "target/release"))
# Where `tests/compat` leaves the first release.
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
RELEASED = CACHE / "waybook-compat/8718ca9/bin"

Json = dict[str, Any]
T = TypeVar("T")


class Mcp:
    """A server on stdio. It is ready once it has answered the handshake."""

    def __init__(self, command: list[str], environment: dict[str, str], folder: Path) -> None:
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            command,
            env=environment,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        client = {"name": "bench", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        self.request("initialize", hello)
        self.handshake_ms = self.age_ms()
        self.send({"method": "notifications/initialized"})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()

    def age_ms(self) -> float:
        return (time.perf_counter() - self.started) * 1000

    def send(self, message: Json) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method: str, params: Json) -> Json:
        assert self.process.stdout
        self.send({"id": 1, "method": method, "params": params})
        reply = next(it for it in map(json.loads, self.process.stdout) if "id" in it)
        return dict(reply["result"])

    def call(self, tool: str, **arguments: object) -> str:
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        text: str = result["content"][0]["text"]
        if result.get("isError") or text.startswith("Error"):
            raise RuntimeError(f"{tool}: {text}")
        return text

    def search(self, query: str, limit: int = 10, **arguments: object) -> list[str]:
        return hashes(self.call("memory_search", query=query, limit=limit, **arguments))

    def peak_mib(self) -> float:
        return peak_mib(self.process.pid)

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


@dataclass
class Home:
    """One replica."""

    folder: Path
    programs: Path = PROGRAMS

    def environment(self, has_model: bool) -> dict[str, str]:
        self.folder.mkdir(parents=True, exist_ok=True)
        # A folder without a model's files stands for a model that cannot be had.
        model = {} if has_model else {"WAYBOOK_MODEL": str(self.folder)}
        return {**os.environ, "WAYBOOK_HOME": str(self.folder), "TZ": "UTC", **model}

    def start(self, *arguments: str, has_model: bool = True) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [self.programs / "waybook", *arguments],
            env=self.environment(has_model),
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def run(self, *arguments: str, has_model: bool = True) -> str:
        process = self.start(*arguments, has_model=has_model)
        output, _ = process.communicate()
        if process.returncode:
            raise RuntimeError(f"waybook {arguments[0]} failed in {self.folder}")
        return output.decode()

    def load(self, memories: Iterable[Json], has_model: bool = True) -> None:
        with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
            file.writelines(json.dumps({"kind": "memory", **it}) + "\n" for it in memories)
            file.flush()
            self.run("import", file.name, has_model=has_model)

    @contextmanager
    def serving(self, *arguments: str) -> Iterator[str]:
        """Gives the page's address."""
        with self.start("serve", "--listen", "127.0.0.1:0", *arguments) as server:
            try:
                assert server.stdout
                yield server.stdout.readline().split()[1].decode()
            finally:
                server.kill()

    def mcp(self, has_model: bool = True) -> Mcp:
        return self.mcp_in(self.folder, has_model)

    def mcp_in(self, folder: Path, has_model: bool = True) -> Mcp:
        return Mcp([str(self.programs / "waybook"), "mcp"], self.environment(has_model), folder)


@dataclass
class Bench:
    data: Path
    stores: Path
    scratch: Path
    largest: int
    programs: Path = PROGRAMS

    def released(self) -> "Bench":
        """The same with the first release's programs, and stores of its own."""
        return replace(self, stores=self.stores / "released", programs=RELEASED)

    def filled(self, name: str, fill: Callable[[Home], None]) -> Home:
        """A store that is filled once, and must not be changed."""
        home, done = Home(self.stores / name, self.programs), self.stores / f"{name}.done"
        if not done.exists():
            shutil.rmtree(home.folder, ignore_errors=True)
            fill(home)
            done.touch()
        return home

    def empty(self) -> Home:
        return Home(Path(tempfile.mkdtemp(dir=self.scratch)), self.programs)

    def copy(self, home: Home) -> Home:
        copy = self.empty()
        shutil.copytree(home.folder, copy.folder, dirs_exist_ok=True)
        os.sync()
        return copy

    def peer(self, database: Path) -> Mcp:
        """mcp-memory-service on its ONNX model, with all that it does in the background off."""
        home = self.filled("peer-home", fetch_peer_model).folder
        settings = {
            "MCP_MEMORY_SQLITE_PATH": str(database),
            "MCP_MEMORY_STORAGE_BACKEND": "sqlite_vec",
            "MCP_MEMORY_USE_ONNX": "1",
            "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": "0",
            "MCP_MEMORY_ONNX_PROVIDERS": "CPUExecutionProvider",
            "HF_HUB_OFFLINE": "1",
            "ORT_DISABLE_TELEMETRY": "1",
        }
        for feature in ("MDNS", "HTTP", "BACKUP", "SEMANTIC_DEDUP", "CONSOLIDATION"):
            settings[f"MCP_{feature}_ENABLED"] = "false"
        command = [str(Path(sys.executable).with_name("memory")), "server"]
        return Mcp(command, {**os.environ, "HOME": str(home), **settings}, home)


def fetch_peer_model(home: Home) -> None:
    folder = home.folder / ".cache/mcp_memory/onnx_models/all-MiniLM-L6-v2/onnx"
    folder.mkdir(parents=True)
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
    for path in ("onnx/model.onnx", "tokenizer.json"):
        address = f"{hub}/Xenova/all-MiniLM-L6-v2/resolve/main/{path}"
        urllib.request.urlretrieve(address, folder / Path(path).name)


def peak_mib(process: int) -> float:
    """One that has ended has none."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def hashes(reply: str) -> list[str]:
    return re.findall(r"^ +Hash: (\w+)$", reply, re.MULTILINE)


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def times(work: Callable[[T], object], items: Iterable[T]) -> list[float]:
    taken = []
    for item in items:
        started = time.perf_counter()
        work(item)
        taken.append((time.perf_counter() - started) * 1000)
    return taken


def percentile(values: Sequence[float], percent: int) -> float:
    return sorted(values)[len(values) * percent // 100]


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    def cell(value: object) -> str:
        return f"{value:.1f}" if isinstance(value, float) else str(value)

    lines = [header, ["---"] * len(header), *rows]
    print(
        f"\n{title}\n", *(f"| {' | '.join(map(cell, it))} |" for it in lines), sep="\n", flush=True
    )
