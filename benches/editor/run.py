"""Times Ladera's language server beside ty and pyrefly: `python3 benches/editor/run.py`."""

import argparse
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import full_programs
import programs
from client import Session
from work import TYPO, Typist, reports

REPOSITORY = Path(__file__).resolve().parents[2]
PEERS = ["ty==1.6.0", "pyrefly==1.5.3"]
REPEATS = 9
STARTS = 3
KEYSTROKES = 200
EDITS = 10_000
START = "start to first diagnostics"
TITLES = {
    "classic": ("10,000-line file", "500 files of 200 lines"),
    "full": ("10,000-line .loma file", "500 modules of 200 lines"),
}

Work = Callable[[Typist], None]
REQUESTS: dict[str, Work] = {
    "diagnostics": Typist.diagnostics,
    "hover": Typist.hover,
    "hover on a differentiated variable": Typist.variable_hover,
    "completion": Typist.completion,
    "references": Typist.references,
    "full tokens": Typist.full_tokens,
}
SCALING: dict[str, Work] = {
    "in a body, then diagnostics": Typist.diagnostics,
    "in a signature, then diagnostics": Typist.signature,
    "in a function's name, then diagnostics": Typist.function_name,
    "in a called name, then diagnostics": Typist.called_name,
    "in a field's name, then diagnostics": Typist.field,
    "then hover": Typist.hover,
    "then completion of a field": Typist.completion,
    "then completion of a name": Typist.name_completion,
    "then references": Typist.references,
    "then a token delta": Typist.token_delta,
}


@dataclass
class Tool:
    name: str
    serve: list[str]
    check: list[str]
    is_peer: bool = True


@dataclass
class Project:
    root: Path
    document: Path
    middle: int

    @staticmethod
    def write(root: Path, files: int, lines: int) -> "Project":
        document = programs.write_project(root, files, lines)
        document.write_text(document.read_text().replace("p.mass * q.mass", f"p.mass * {TYPO}", 1))
        return Project(root, document, programs.sections(lines) // 2)

    @staticmethod
    def write_full(root: Path, files: int, lines: int, is_python: bool = False) -> "Project":
        document = full_programs.write_project(root, files, lines, is_python)
        document.write_text(document.read_text().replace("p.mass * q.mass", f"p.mass * {TYPO}", 1))
        count = full_programs.sections(lines)
        return Project(root, document, files // 2 * count + count // 2)

    def open(self, tool: Tool) -> Session:
        session = Session(tool.serve, self.root, self.document)
        session.ask("diagnostic", {}, reports(TYPO))
        return session


@dataclass
class Scenario:
    title: str
    project: Project
    for_peers: Project
    has_batch_check: bool

    @staticmethod
    def write(title: str, root: Path, files: int, lines: int, is_full: bool) -> "Scenario":
        if not is_full:
            project = Project.write(root, files, lines)
            return Scenario(title, project, project, files > 1)
        project = Project.write_full(root / "loma", files, lines)
        for_peers = Project.write_full(root / "python", files, lines, is_python=True)
        return Scenario(title, project, for_peers, files > 1)


def install_peers() -> list[Tool]:
    environment = REPOSITORY / "target" / "editor-bench"
    scripts = environment / "bin"
    if not (scripts / "pip").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    quietly = ["--quiet", "--disable-pip-version-check"]
    subprocess.run([scripts / "pip", "install", *quietly, *PEERS], check=True)
    ty, pyrefly = str(scripts / "ty"), str(scripts / "pyrefly")
    return [
        Tool(PEERS[0].replace("==", " "), [ty, "server"], [ty, "check"]),
        Tool(PEERS[1].replace("==", " "), [pyrefly, "lsp"], [pyrefly, "check"]),
    ]


def measure_server(tool: Tool, project: Project) -> dict[str, float]:
    starts = []
    for _ in range(STARTS):
        with project.open(tool) as session:
            starts.append(session.milliseconds())
    with project.open(tool) as session:
        # This makes a server read the whole project, so that its memory counts.
        session.request("workspace/symbol", {"query": "potential_1"})
        typist = Typist(session, project.middle, knows_derivatives=not tool.is_peer)
        times = {name: typist.time(work, REPEATS) for name, work in REQUESTS.items()}
        return {**times, START: statistics.median(starts), "memory": session.megabytes()}


def measure_check(tool: Tool, project: Project) -> float:
    times = []
    for _ in range(STARTS + 2):
        start = time.perf_counter()
        done = subprocess.run(tool.check, cwd=project.root, capture_output=True, check=False)
        times.append(1000 * (time.perf_counter() - start))
        if done.returncode != 1 or TYPO.encode() not in done.stdout:
            raise RuntimeError(f"{tool.name} misses the planted error: {done.stderr!r:.500}")
    return statistics.median(times)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def compare(tools: list[Tool], scenarios: list[Scenario]) -> None:
    rows = []
    for scenario in scenarios:
        results = []
        for tool in tools:
            project = scenario.for_peers if tool.is_peer else scenario.project
            results.append(measure_server(tool, project))
            if scenario.has_batch_check:
                results[-1]["batch check"] = measure_check(tool, project)
        for name in results[0]:
            values, unit = [it[name] for it in results], "MB" if name == "memory" else "ms"
            ratio = f"{min(values[1:]) / values[0]:.1f}" if len(values) > 1 else ""
            cells = [f"{figure(value)} {unit}" for value in values]
            rows.append([f"{scenario.title}: {name}", *cells, ratio])
    print_table(["work", *(tool.name for tool in tools), "better peer / Ladera"], rows)


def measure_keystrokes(tool: Tool, project: Project) -> dict[str, float]:
    with project.open(tool) as session:
        session.request("workspace/symbol", {"query": TYPO})
        typist = Typist(session, project.middle)
        times = {name: typist.time(work, KEYSTROKES) for name, work in SCALING.items()}
        times["the first in a function, then diagnostics"] = typist.time(
            Typist.first_in_function, 50
        )
        times["that adds a function, then diagnostics"] = typist.time(Typist.new_function, 50)
        return times


def scaling(tool: Tool, large: Project, huge: Project) -> None:
    small, big = measure_keystrokes(tool, large), measure_keystrokes(tool, huge)
    rows = [
        [name, f"{small[name]:.3f} ms", f"{big[name]:.3f} ms", f"{big[name] / small[name]:.1f}"]
        for name in small
    ]
    print_table(
        [f"an edit to a {large.document.suffix} file", "10,000 lines", "100,000 lines", "ratio"],
        rows,
    )


def memory(tool: Tool, project: Project) -> None:
    rows = []
    batch = EDITS // len(SCALING) // 10
    with project.open(tool) as session:
        typist = Typist(session, project.middle)
        for tenth in range(1, 11):
            for work in SCALING.values():
                typist.time(work, batch - 1)
            if tenth in (1, 2, 5, 10):
                rows.append([f"{tenth * EDITS // 10:,}", f"{session.megabytes():.1f} MB"])
    print_table([f"edits to the 10,000-line {project.document.suffix} file", "memory"], rows)


def give_up(*_: object) -> None:
    raise TimeoutError("a server does not answer")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cli", type=Path, help="an lsp-cli to time instead of a release build")
    parser.add_argument("--no-peers", action="store_true", help="leave out ty and pyrefly")
    parser.add_argument("--dialect", choices=TITLES, help="time only one")
    options = parser.parse_args()
    if options.cli is None:
        build = ["cargo", "build", "--release", "--quiet", "--bin", "lsp-cli"]
        subprocess.run(build, cwd=REPOSITORY, check=True)
    cli = str((options.cli or REPOSITORY / "target" / "release" / "lsp-cli").resolve())
    ladera = Tool("Ladera", [cli, "serve"], [cli, "check"], is_peer=False)
    signal.signal(signal.SIGALRM, give_up)
    tools = [ladera] if options.no_peers else [ladera, *install_peers()]
    for dialect in [options.dialect] if options.dialect else TITLES:
        with tempfile.TemporaryDirectory() as name:
            folder, is_full, titles = Path(name).resolve(), dialect == "full", TITLES[dialect]
            large = Scenario.write(titles[0], folder / "large", 1, 10_000, is_full)
            compare(tools, [large, Scenario.write(titles[1], folder / "many", 500, 200, is_full)])
            write = Project.write_full if is_full else Project.write
            scaling(ladera, large.project, write(folder / "huge", 1, 100_000))
            memory(ladera, large.project)


if __name__ == "__main__":
    main()
