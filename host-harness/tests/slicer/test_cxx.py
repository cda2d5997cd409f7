# SPDX-License-Identifier: BSD-2-Clause
"""The SDK's headers serve C++. clang compiles it, since the cross g++ is no prerequisite."""

import re
import subprocess
from pathlib import Path

import pytest

from capio import manifest
from capio.build import compiler

DRIVER = """
#include <capio/capio.h>
#include <capio/interrupt.h>
#include <capio/signal-frame.h>
#include <stdio.h>
#include <stdlib.h>

namespace {
CAPIO_EMBED_HANDLER(embedded, "driver.cpp");

void on_fault(int, siginfo_t *info, void *context)
{
	auto *frame = &static_cast<ucontext_t *>(context)->uc_mcontext;

	printf("%d %d\\n", info->si_code == SEGV_CAPPERMERR, !!morello_find_record(frame));
	exit(0);
}
}

int main()
{
	auto *card = capio_open("e1000e", "driver");
	auto *buffer = capio_slice(card, "TX_BUFFER");
	struct sigaction action = {};

	capio_write16(buffer, 3, 0xbeef);
	printf("%x %ld ", capio_read8(buffer, 3), embedded.end - embedded.start);
	action.sa_sigaction = on_fault;
	action.sa_flags = SA_SIGINFO;
	sigaction(SIGSEGV, &action, nullptr);
	capio_write32(capio_slice(card, "STATUS"), 0, 0);
	return 1;
}
"""


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def clang(artifacts):
    rule = output(compiler.find(), "-M", "-xc", "-", input="#include <stdio.h>")
    libc = re.search(r"(\S+)/stdio\.h", rule)[1]
    return (
        *(compiler.find_for_handlers(), "--target=aarch64-linux-gnu", "-xc++", "-std=c++11", "-O2"),
        *("-fno-exceptions", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-nostdlibinc"),
        *(f"-isystem{libc}", *(f"-I{folder}" for folder in artifacts.sdk().includes)),
    )


@pytest.fixture(scope="module")
def public(artifacts):
    return sorted(path for top in artifacts.sdk().includes for path in top.glob("capio/**/*.h"))


def test_each_header_compiles_alone(clang, public):
    assert {"capio.h", "test.h", "edu.h"} <= {header.name for header in public}
    output(*clang, "-fsyntax-only", "-Wno-unused-function", *public)


def test_every_function_has_c_linkage(artifacts, clang, public, tmp_path):
    includes = "".join(f'#include "{header}"\n' for header in public)
    declared = re.sub(r"/\*.*?\*/", "", "".join(map(Path.read_text, public)), flags=re.DOTALL)
    exported = output(
        "nm",
        "-g",
        "--defined-only",
        *(a for top in artifacts.sdk().libraries for a in top.glob("*.a")),
    )
    functions = set(re.findall(r" T (\w+)", exported)) & set(re.findall(r"(\w+)\(", declared))
    assert {"capio_open", "e1000e_mover_open", "nvme_read", "capio_ask"} <= functions
    functions.add("capio_main")

    uses = "".join(f"auto use_{name} = &{name};\n" for name in functions)
    output(*clang, "-c", "-o", tmp_path / "uses.o", "-", input=includes + uses)
    assert set(re.findall(r" U (\w+)", output("nm", tmp_path / "uses.o"))) == functions


def test_a_driver_in_cxx_runs(artifacts, boot, clang, tmp_path):
    (tmp_path / "driver.cpp").write_text(DRIVER)
    output(*clang, "-c", "driver.cpp", cwd=tmp_path)
    compiler.compile_program(artifacts.sdk(), ["driver.o"], tmp_path, tmp_path / "driver")
    machine = boot(manifest.load("e1000e"), files={"/bin/driver": tmp_path / "driver"})
    assert machine.run("driver").check().stdout == f"ef {len(DRIVER)} 1 1\n"
