"""Generated programs of the full dialect: modules that import one another, and one long file."""

import random
from pathlib import Path

import programs

# A Python checker gets this line where Ladera gets a comment.
STUB_IMPORT = (
    "from prelude import Array, InOut, Out, "
    "atomic_add, exp, grad, max, parallel, rev_diff, simd, sin, sqrt, thread_id\n"
)
STUB = """\
type InOut[T] = T

def max(a: float, b: float) -> float: ...
def parallel(count: int) -> range: ...
def grad(function: Callable[..., Any]) -> Callable[..., Any]: ...
"""

VECTORS = """\

class Vec3:
    x: float
    y: float
    z: float

    def length(self) -> float:
        return sqrt(self.x**2 + self.y**2 + self.z**2)

def dot(a: Vec3, b: Vec3) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z

def distance(a: Vec3, b: Vec3) -> float:
    return sqrt(dot(a, a) - 2.0 * dot(a, b) + dot(b, b))

def either[T](is_first: bool, first: T, second: T) -> T:
    return first if is_first else second

"""

SECTION = '''\
DEPTH_{n} = 0.{n}5

class Particle{n}:
    """A particle of the system number {n}."""
    position: Vec3
    velocity: Vec3
    mass: float  # In kilograms.

# The potential between two particles, which is zero beyond the cutoff.
def potential_{n}(p: Particle{n}, q: Particle{n}, cutoff: float) -> float:
    gap = distance(p.position, q.position)
    if gap >= cutoff:
        return 0.0
    well = (exp(-2.0 * gap) - 2.0 * exp(-gap)) * (cutoff - gap)
    return DEPTH_{n} * either(gap > 0.001, well, p.mass * q.mass)

def drag_{n}(speed: float, rate: float = 0.5):
    return max(rate * speed, 0.0) + speed**2

def advance_{n}(bodies: InOut[Array[Particle{n}]], force: Vec3, dt: float):
    for i in parallel(len(bodies)):
        loss = {drag}(bodies[i].velocity.length(), rate=dt)
        bodies[i].velocity.x += dt * (force.x - loss) / bodies[i].mass
        bodies[i].position.x += dt * bodies[i].velocity.x

def energy_{n}(bodies: Array[Particle{n}], reach: float) -> float:
    total = 0.0
    for i in range(len(bodies)):
        total += 0.5 * bodies[i].mass * dot(bodies[i].velocity, bodies[i].velocity)
        for j in range(i + 1, len(bodies)):
            total += potential_{n}(bodies[i], bodies[j], reach)
    return total + sum(drag_{n}(body.mass) for body in bodies)

@simd
def field_{n}(bodies: Array[Particle{n}], probe: Particle{n}, result: Out[float]):
    k = thread_id()
    phase = sin(dot(bodies[k].position, probe.velocity))
    atomic_add(result, phase * potential_{n}(bodies[k], probe, 2.5))

d_drag_{n} = grad(drag_{n})
d_energy_{n} = rev_diff(energy_{n})

'''

IMPORTS = 3


def sections(lines: int) -> int:
    """How many sections a program of about that many lines has."""
    return max(1, (lines - 1 - IMPORTS) // SECTION.count("\n"))


def long_program(lines: int) -> str:
    numbers = range(sections(lines - VECTORS.count("\n")))
    return VECTORS + "".join(SECTION.format(n=n, drag=f"drag_{n}") for n in numbers)


def module(number: int, lines: int) -> str:
    """It imports the one before it, so all before it at some remove, and two others of those."""
    count, chance = sections(lines), random.Random(number)
    earlier = range(number - 1)
    imported = [number - 1, *chance.sample(earlier, min(IMPORTS - 1, len(earlier)))][:number]
    text = "from vectors import Vec3, distance, dot, either\n"
    text += "".join(f"from system_{it} import drag_{it * count}\n" for it in imported) + "\n"
    drags = [f"drag_{it * count}" for it in imported] or ["drag_0"]
    for n in range(count):
        text += SECTION.format(n=number * count + n, drag=drags[n % len(drags)])
    return text


def write_project(root: Path, files: int, lines: int, is_python: bool) -> Path:
    """Writes the same programs for Ladera or for its peers, and returns the one in the middle."""
    programs.write_settings(root, programs.PRELUDE + STUB)
    suffix, first_line = (".py", STUB_IMPORT) if is_python else (".loma", "# Generated.\n")

    def write(name: str, text: str, length: int) -> None:
        text = first_line + text
        (root / name).with_suffix(suffix).write_text(programs.padded(text, length))

    if files == 1:
        write("system_0", long_program(lines), lines)
    else:
        write("vectors", VECTORS, 0)
        for number in range(files):
            write(f"system_{number}", module(number, lines), lines)
    return root / f"system_{files // 2}{suffix}"
