"""What is timed. Each request follows an edit, and counts only once its answer is right."""

import json
import statistics
from collections.abc import Callable
from typing import Any

from client import Session

# The first answer must report this name, which is planted in the file.
TYPO = "no_such_name"


def reports(name: str) -> Callable[[Any], bool]:
    return lambda report: any(f"`{name}`" in item["message"] for item in report["items"])


def offers(name: str) -> Callable[[Any], bool]:
    def is_offered(answer: Any) -> bool:
        items = answer["items"] if isinstance(answer, dict) else answer
        return any(item["label"] == name for item in items)

    return is_offered


class Typist:
    """Edits one section of a program, never to a text that the server has seen before."""

    def __init__(self, session: Session, section: int, knows_derivatives: bool = True) -> None:
        self.session = session
        self.variable_fact = "varies with" if knows_derivatives else "float"
        self.section = section
        self.count = 0
        self.texts: dict[tuple[int, str], str] = {}
        self.token_id: str | None = None
        self.potential = session.find(f"def potential_{section}(")
        self.energy = session.find(f"def energy_{section}(")

    def line(self, text: str) -> int:
        return self.session.find(text, self.potential)

    def retype(self, line: int, original: str, pattern: str) -> str:
        """Puts `pattern`, with a new number in it, where `original` once stood."""
        self.count += 1
        new = pattern.format(self.count)
        self.session.replace(line, self.texts.get((line, original), original), new)
        self.texts[line, original] = new
        return new

    def restore(self) -> None:
        for (line, original), text in self.texts.items():
            self.session.replace(line, text, original)
        self.texts.clear()
        self.session.ask("diagnostic", {}, reports(TYPO))

    def time(self, work: Callable[["Typist"], None], repeats: int) -> float:
        """The median of `work` in milliseconds, after one run to warm up."""
        times = []
        for _ in range(repeats + 1):
            work(self)
            times.append(self.session.milliseconds())
        self.restore()
        return statistics.median(times[1:])

    def edit_body(self) -> None:
        self.retype(self.energy + 1, "0.0", "0.{}")

    def diagnostics(self) -> None:
        name = self.retype(self.energy + 1, "0.0", "unknown{}")
        self.session.ask("diagnostic", {}, reports(name))

    def hover(self) -> None:
        at = self.session.position(self.line("(bodies[i], bodies[j]"), "potent")
        self.edit_body()
        self.session.ask("hover", at, lambda hover: "cutoff" in json.dumps(hover["contents"]))

    def variable_hover(self) -> None:
        """Ladera differentiates the function to answer this."""
        at = self.session.position(self.energy + 1, "tot")
        self.edit_body()
        self.session.ask("hover", at, lambda it: self.variable_fact in json.dumps(it["contents"]))

    def completion(self) -> None:
        at = self.session.position(self.line("0.5 * bodies"), "bodies[i].")
        self.edit_body()
        self.session.ask("completion", at, offers("velocity"))

    def name_completion(self) -> None:
        name = f"potential_{self.section}"
        at = self.session.position(self.line("(bodies[i], bodies[j]"), name)
        self.edit_body()
        self.session.ask("completion", at, offers(name))

    def references(self) -> None:
        lines = [
            self.potential,
            self.line("(bodies[i], bodies[j]"),
            self.line("phase * potential_"),
        ]
        at = self.session.position(lines[1], "potent")
        self.edit_body()
        self.session.ask(
            "references",
            {**at, "context": {"includeDeclaration": True}},
            lambda found: sorted(place["range"]["start"]["line"] for place in found) == lines,
        )

    def full_tokens(self) -> None:
        last = max(n for n, line in enumerate(self.session.lines) if "rev_diff(" in line)
        self.edit_body()
        tokens = self.session.ask(
            "semanticTokens/full", {}, lambda tokens: sum(tokens["data"][::5]) >= last
        )
        self.token_id = tokens.get("resultId")

    def token_delta(self) -> None:
        if self.token_id is None:
            self.full_tokens()
        self.edit_body()
        previous = {"previousResultId": self.token_id}
        delta = self.session.ask("semanticTokens/full/delta", previous, lambda it: it["edits"])
        self.token_id = delta["resultId"]

    def signature(self) -> None:
        name = self.retype(self.potential, f"Particle{self.section}", "Unknown{}")
        self.session.ask("diagnostic", {}, reports(name))

    def function_name(self) -> None:
        name = f"potential_{self.section}"
        self.retype(self.potential, name, name + "_v{}")
        self.session.ask("diagnostic", {}, reports(name))

    def called_name(self) -> None:
        name = self.retype(self.line("dot(bodies[k]"), "sin", "sine{}")
        self.session.ask("diagnostic", {}, reports(name))

    def field(self) -> None:
        self.retype(self.potential - 3, "mass", "mass{}")
        self.session.ask("diagnostic", {}, reports("mass"))

    def first_in_function(self) -> None:
        self.energy = self.session.find("def energy_", self.energy + 1)
        self.count += 1
        self.session.replace(self.energy + 1, "0.0", f"0.0 + {self.count}.0")
        self.session.ask("diagnostic", {}, reports(TYPO))

    def new_function(self) -> None:
        self.count += 1
        definition = f"\ndef new_{self.count}(x : Out[float]):\n    x = 1.0\n"
        self.session.replace(self.line("@simd") - 1, "", definition)
        self.session.ask("diagnostic", {}, reports(TYPO))
