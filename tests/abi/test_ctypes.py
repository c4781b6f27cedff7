"""Calls the library built from shapes.py as the course compiler's host scripts do."""

import ctypes
import subprocess
from ctypes import POINTER, Structure, byref, c_char_p, c_float, c_int
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
LSP_CLI = HERE.parents[1] / "target" / "debug" / "lsp-cli"
Floats = POINTER(c_float)


class Body(Structure):
    _fields_ = [("id", c_int), ("mass", c_float), ("position", c_float * 2)]


class Dual(Structure):
    _fields_ = [("val", c_float), ("dval", c_float)]


class DualBody(Structure):
    _fields_ = [("id", c_int), ("mass", Dual), ("position", Dual * 2)]


class Series(Structure):
    _fields_ = [("count", c_int), ("data", Floats)]


def floats(*values):
    return (c_float * len(values))(*values)


@pytest.fixture(scope="module", params=["c", "simd"])
def lib(request, tmp_path_factory):
    path = tmp_path_factory.mktemp(request.param) / "shapes.so"
    build = [LSP_CLI, "build", HERE / "shapes.py", "-o", path, "--target", request.param]
    subprocess.run(build, check=True)
    return ctypes.CDLL(str(path))


def test_structs_pass_and_return_by_value(lib):
    lib.moved.argtypes, lib.moved.restype = [Body, c_float], Body
    body = Body(7, 2, (3, 4))
    assert list(lib.moved(body, 0.5).position) == [3, 4.5]
    assert list(body.position) == [3, 4]


def test_forward_mode_takes_dual_structs(lib):
    lib.f_moment.argtypes, lib.f_moment.restype = [POINTER(DualBody), c_int], Dual
    result = lib.f_moment(DualBody(7, Dual(2, 1), (Dual(3, 0.5), Dual(4, 0))), 1)
    assert (result.val, result.dval) == (18, 15)


def test_nested_arrays_are_tables_of_pointers(lib):
    lib.corner.argtypes = [POINTER(Floats), Series, Floats]
    rows, product = (Floats * 2)(floats(0), floats(0, 0, 3)), c_float()
    lib.corner(rows, Series(2, floats(1, 5)), byref(product))
    assert product.value == 15


def test_a_kernel_takes_its_work_last_and_adds_to_adjoints(lib):
    lib.r_springs.argtypes = [Floats, Floats, c_float, Floats, c_float, c_int]
    d_x, d_k = floats(10, 10, 10), c_float(1)
    lib.r_springs(floats(0, 1, 3), d_x, 2, byref(d_k), 1, 2)
    assert list(d_x) == [8, 8, 14]
    assert d_k.value == 3.5


def test_a_run_time_error_leaves_the_host_running(lib):
    lib.loma_last_error.restype = c_char_p
    lib.loma_floor(1, 0)
    assert lib.loma_last_error().endswith(b"shapes.py:31:16: integer division by zero")
    assert lib.loma_floor(7, 2) == 3
    assert lib.loma_last_error() is None
