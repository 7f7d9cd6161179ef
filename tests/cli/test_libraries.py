"""What the libraries and their headers bring into a host program."""

import re
import subprocess

import pytest
from harness import PROGRAM, ROOT

pytestmark = pytest.mark.release

SHARED, STATIC = PROGRAM.parent / "libtenure.so", PROGRAM.parent / "libtenure.a"
HEADERS = sorted((ROOT / "include/tenure").glob("*.h"))


def tool(*command):
    return subprocess.check_output(command, text=True)


def needed_libraries(path):
    names = re.findall(r"\(NEEDED\).*\[(.*?)\.so", tool("readelf", "--dynamic", path))
    return {name for name in names if not name.startswith("ld-linux")}


@pytest.mark.parametrize(("path", "table"), [(SHARED, "--dynamic"), (STATIC, "--extern-only")])
def test_the_global_symbols_are_the_public_functions(path, table):
    listing = tool("nm", "--defined-only", table, path)
    declared = "".join(header.read_text() for header in HEADERS)
    functions = set(re.findall(r"TENURE_API [^(;#]*\b(tenure_\w+)\(", declared))
    assert set(re.findall(r"^[0-9a-f]+ \w (\S+)$", listing, re.MULTILINE)) == functions != set()


@pytest.mark.parametrize("path", [SHARED, PROGRAM], ids=lambda path: path.name)
def test_only_the_c_library_is_loaded_at_start(path):
    assert {"libc"} <= needed_libraries(path) <= {"libc", "libm", "libpthread", "libdl"}


def test_there_is_no_thread_local_storage_and_no_constructor():
    sections = tool("readelf", "--sections", "--wide", STATIC)
    assert ".text" in sections
    assert not re.findall(r"\.(tdata|tbss|init_array|fini_array|ctors|dtors)", sections)
    assert " TLS " not in tool("readelf", "--segments", "--wide", SHARED)
    imports = tool("nm", "--undefined-only", STATIC)
    assert not re.findall(r"__tls_get_addr|pthread_key_create|atexit|\b_Z\w+|__gxx", imports)


@pytest.mark.parametrize("header", HEADERS, ids=lambda header: header.name)
@pytest.mark.parametrize("compiler", ["cc -xc -std=c99", "c++ -xc++ -std=c++11"])
def test_a_header_compiles_alone(compiler, header):
    flags = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only", f"-I{ROOT}/include"]
    source = f"#include <tenure/{header.name}>\n" * 2
    subprocess.run([*compiler.split(), *flags, "-"], input=source, text=True, check=True)
