"""Generated loma programs, which a Python checker also understands through a stub prelude."""

from pathlib import Path

PRELUDE = """\
from collections.abc import Callable
from typing import Any

type In[T] = T
type Out[T] = T
type Array[T] = list[T]

def sin(x: float) -> float: ...
def exp(x: float) -> float: ...
def sqrt(x: float) -> float: ...
def thread_id() -> int: ...
def atomic_add(target: float, amount: float) -> None: ...
def simd[F](function: F) -> F: ...
def rev_diff(function: Callable[..., Any]) -> Callable[..., None]: ...
"""

HEADER = """\
from prelude import Array, In, Out, atomic_add, exp, rev_diff, simd, sin, sqrt, thread_id

class Vec3:
    x : float
    y : float
    z : float

def dot(a : In[Vec3], b : In[Vec3]) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z

def distance(a : In[Vec3], b : In[Vec3]) -> float:
    return sqrt(dot(a, a) - 2.0 * dot(a, b) + dot(b, b))

"""

SECTION = """\
# A particle of the system number {n}.
class Particle{n}:
    position : Vec3
    velocity : Vec3
    mass : float  # In kilograms.

# The potential between two particles, which is zero beyond the cutoff.
def potential_{n}(p : In[Particle{n}], q : In[Particle{n}], cutoff : In[float]) -> float:
    gap : float = distance(p.position, q.position)
    depth : float = 0.{n}5
    value : float = 0.0
    if gap < cutoff and gap > 0.001:
        value = depth * (exp(-2.0 * gap) - 2.0 * exp(-gap)) * (cutoff - gap)
    elif gap <= 0.001:
        value = depth * p.mass * q.mass / cutoff
    return value

def advance_{n}(p : Out[Particle{n}], force : In[Vec3], dt : In[float]):
    p.velocity.x = p.velocity.x + dt * force.x / p.mass
    p.velocity.y = p.velocity.y + dt * force.y / p.mass
    p.position.x = p.position.x + dt * p.velocity.x
    p.position.y = p.position.y + dt * p.velocity.y

def energy_{n}(bodies : In[Array[Particle{n}]], count : In[int], reach : In[float]) -> float:
    total : float = 0.0
    i : int = 0
    j : int = 0
    while (i < count, max_iter := 64):
        total = total + 0.5 * bodies[i].mass * dot(bodies[i].velocity, bodies[i].velocity)
        j = i + 1
        while (j < count, max_iter := 64):
            total = total + potential_{n}(bodies[i], bodies[j], reach)
            j = j + 1
        i = i + 1
    return total

@simd
def field_{n}(bodies : In[Array[Particle{n}]], probe : In[Particle{n}], result : Out[float]):
    k : int = thread_id()
    phase : float = sin(dot(bodies[k].position, probe.velocity))
    atomic_add(result, phase * potential_{n}(bodies[k], probe, 2.5))

d_energy_{n} = rev_diff(energy_{n})
d_field_{n} = rev_diff(field_{n})

"""


def sections(lines: int) -> int:
    """How many sections a program of about that many lines has."""
    return round((lines - HEADER.count("\n")) / SECTION.count("\n"))


def program(lines: int, first: int = 0) -> str:
    """A program of exactly that many lines or a few more, with sections numbered from `first`."""
    numbers = range(first, first + sections(lines))
    text = HEADER + "".join(SECTION.format(n=n) for n in numbers)
    return padded(text, lines)


def padded(text: str, lines: int) -> str:
    return text + "# Reserved.\n" * (lines - text.count("\n"))


def write_settings(root: Path, prelude: str) -> None:
    """Makes a folder in which the Python checkers find the stub prelude."""
    root.mkdir(parents=True)
    (root / "prelude.pyi").write_text(prelude)
    (root / "ty.toml").write_text('[environment]\npython-version = "3.12"\n')
    (root / "pyrefly.toml").write_text('python-version = "3.12"\nsearch-path = ["."]\n')


def write_project(root: Path, files: int, lines: int) -> Path:
    """Writes a project that all three servers accept, and returns its first program."""
    write_settings(root, PRELUDE)
    folder = root / "loma_code"
    folder.mkdir()
    for number in range(files):
        text = program(lines, first=number * sections(lines))
        (folder / f"system_{number}.py").write_text(text)
    return folder / "system_0.py"
