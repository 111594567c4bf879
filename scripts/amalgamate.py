"""Write the CMSIS-NN drop-in and the MEAN functions as nnpool_mcu.c and nnpool_mcu.h."""

import argparse
import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CMSIS_NN = ROOT / "compat/cmsis-nn"
TFLITE_MICRO = ROOT / "compat/tflite-micro"
CMSIS_NN_HEADER = CMSIS_NN / "include/nnpool/cmsis_nn.h"
REDUCE_HEADER = TFLITE_MICRO / "include/nnpool/reduce.h"
INCLUDE_PATH = [ROOT / "src", ROOT / "include", CMSIS_NN / "include", TFLITE_MICRO / "include"]

INCLUDE = re.compile(r'#include "(.+)"')

STATIC_FUNCTION = re.compile(r"^(?:\w+ )*?(?:static|ALWAYS_INLINE)\b[^(;=]*?(\w+)\(", re.MULTILINE)

BANNER = """\
/* nnpool {version} for microcontrollers: CMSIS-NN's pooling functions, and TFLite Micro's MEAN and
 * REDUCE_MAX. Add nnpool_mcu.c to the project. `make amalgamation` wrote this file.
 *
{licence} */
"""

HEADER = """\
#ifndef NNPOOL_MCU_H
#define NNPOOL_MCU_H

/* Where the project has CMSIS-NN's own declarations, those are used. */
#if defined(__has_include) && !defined(NNPOOL_MCU_OWN_TYPES)
#if __has_include("arm_nnfunctions.h")
#include "arm_nnfunctions.h"
#endif
#endif
/* Its guard had the underscore until December 2023. */
#if !defined(ARM_NNFUNCTIONS_H) && !defined(_ARM_NNFUNCTIONS_H)
{cmsis_nn}#endif

{reduce}
#endif

/* Include this header after TFLite Micro's op resolver to get nnpool::AddReducers(). */
#if defined(__cplusplus) && defined(TENSORFLOW_LITE_MICRO_KERNELS_REDUCE_H_) && \\
    !defined(NNPOOL_MCU_NO_RESOLVER)
{glue}#endif
"""

SOURCE = """\
/* Define NNPOOL_WRAP to go with the linker's --wrap. */
#ifdef NNPOOL_WRAP
{wrapped}#endif

/* Clang reports the headers' spare functions once they are in a C file. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wunused-function"
#endif

#define NNPOOL_MCU_OWN_TYPES
#include "nnpool_mcu.h"
{code}"""


def find_header(name: str, includer: Path) -> Path | None:
    paths = (folder / name for folder in (includer.parent, *INCLUDE_PATH))
    return next((path.resolve() for path in paths if path.is_file()), None)


def expand(path: Path, included: set[Path], text: str | None = None) -> str:
    """The file with nnpool's headers in place. One inside an #if does not count as included."""
    lines = []
    scopes = [included]
    unopened_guard = path.suffix != ".c"
    for line in (text or path.read_text(encoding="utf-8")).splitlines(keepends=True):
        if line.startswith("#if"):
            scopes.append(scopes[-1] if unopened_guard else set(scopes[-1]))
            unopened_guard = False
        elif line.startswith(("#elif", "#else")):
            scopes[-1] = set(scopes[-2])
        elif line.startswith("#endif"):
            scopes.pop()
        named = INCLUDE.match(line)
        header = find_header(named[1], path) if named else None
        if not header:
            lines.append(line)
        elif header not in scopes[-1]:
            scopes[-1].add(header)
            lines.append(expand(header, scopes[-1]))
    return "".join(lines)


def with_unique_statics(paths: list[Path]) -> dict[Path, str]:
    """Each file's text. A static function's name that several have gets the file's in front."""
    texts = {path: path.read_text(encoding="utf-8") for path in paths}
    names = {path: set(STATIC_FUNCTION.findall(text)) for path, text in texts.items()}
    counts = Counter(name for own in names.values() for name in own)
    for path in paths:
        for name in sorted(name for name in names[path] if counts[name] > 1):
            call = rf"(?<![.\w])(?<!->){name}(?=\()"
            texts[path] = re.sub(call, f"{path.stem}_{name}", texts[path])
    return texts


def source() -> str:
    listed = (ROOT / "compat/loops.txt").read_text(encoding="utf-8").split()
    loops = [ROOT / "src/cpu/masked" / name for name in listed]
    paths = loops + sorted(CMSIS_NN.glob("*.c")) + sorted(TFLITE_MICRO.glob("*.c"))
    included = {CMSIS_NN_HEADER, REDUCE_HEADER}
    code = "".join(
        f"\n/* ======== {path.relative_to(ROOT).as_posix()} ======== */\n\n"
        + expand(path, included, text)
        for path, text in with_unique_statics(paths).items()
    )
    # The loops get names of their own, so that a project may compile nnpool's core too.
    code = code.replace("nnpool_mcu_", "nnpool_amalgamated_")
    names = re.findall(r"--wrap=(\w+)", (CMSIS_NN / "wrap.flags").read_text(encoding="utf-8"))
    return SOURCE.format(wrapped="".join(f"#define {n} __wrap_{n}\n" for n in names), code=code)


def header() -> str:
    return HEADER.format(
        cmsis_nn=expand(CMSIS_NN_HEADER, set()),
        reduce=expand(REDUCE_HEADER, set()),
        glue=expand(REDUCE_HEADER.with_name("tflite_micro.hpp"), {REDUCE_HEADER}),
    )


def banner() -> str:
    public = (ROOT / "include/nnpool/nnpool.h").read_text(encoding="utf-8")
    licence = (ROOT / "LICENSE").read_text(encoding="utf-8")
    return BANNER.format(
        version=".".join(re.findall(r"#define NNPOOL_VERSION_\w+ (\d+)", public)),
        licence="".join(f" * {line}".rstrip() + "\n" for line in licence.splitlines()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "nnpool_mcu.h").write_text(banner() + header(), encoding="utf-8")
    (folder / "nnpool_mcu.c").write_text(banner() + source(), encoding="utf-8")


if __name__ == "__main__":
    main()
