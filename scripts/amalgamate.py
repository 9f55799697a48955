"""Writes the core as two files, dovetail.c and dovetail.h, into the folder that is named.

In one translation unit, the private names of each C file would meet those of the others, and those of system headers
that the file never included. So each name that a C file declares at file scope, unless it starts with dt_ or DT_, gets
the file's path as a prefix: `fill` in format/reader.c becomes `format_reader__fill`. The renaming is by token, and so
covers the code of every platform. A declaration that it missed could only clash, which the compiler reports; a name
that a macro turned into a string would change silently, so the # operator is refused.
"""

import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CORE = ROOT / "core"

PROLOGUE = """\
/* dovetail.c: all of Dovetail in one file, generated from core/. Compile it with gcc or clang, and link zlib and libm:
 *
 *     cc -O3 -c dovetail.c
 *
 * Define DT_DEBUG to keep its assertions. For zstd and Brotli, add -DDT_WITH_ZSTD -lzstd -DDT_WITH_BROTLI -lbrotlidec.
 *
{licence} */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#ifndef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64
#endif
#if !defined(DT_DEBUG) && !defined(NDEBUG)
#define NDEBUG
#endif

/* Contraction into fused multiply-adds would make float results differ between CPUs. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#elif defined(__FP_FAST_FMA) && !defined(__STRICT_ANSI__)
#pragma GCC optimize("fp-contract=off")
#endif

/* The inline functions of a header need not all be used on every platform. */
#pragma GCC diagnostic ignored "-Wunused-function"

#include "dovetail.h"
"""

OWN_INCLUDE = re.compile(r'^#include "(.+)".*\n', re.MULTILINE)
FEATURE_MACRO = re.compile(r"^#define _(GNU_SOURCE|POSIX_C_SOURCE|FILE_OFFSET_BITS)\b.*\n", re.MULTILINE)
TOKEN = re.compile(
    r"""/\*.*?\*/ | //[^\n]* | \\\n | \#include[ ]<.*?> | L?"(?:\\.|[^"\\])*" | L?'(?:\\.|[^'\\])*'
    | \.?\d[\w.]* | \w+ | \.\.\. | -> | \#\# | \n | \S""",
    re.DOTALL | re.VERBOSE,
)
TAG_KEYWORDS = ("struct", "union", "enum")
KEYWORDS = {*TAG_KEYWORDS, "void", "char", "short", "int", "long", "float", "double", "unsigned", "const", "bool"}
TAKES_MEMBER_LAST = ("offsetof", "DT_CONTAINER_OF")
CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass
class Token:
    text: str
    start: int
    is_member: bool = False  # Members have a name space of their own, and keep their names.


def tokenize(source: str) -> tuple[list[Token], list[list[Token]]]:
    """The tokens of the code, and those of each preprocessor directive."""
    code: list[Token] = []
    directives: list[list[Token]] = []
    current = code
    for found in TOKEN.finditer(source):
        text = found[0]
        if text == "\n":
            current = code
        elif not text.startswith(("/*", "//", "\\\n")):
            if text.startswith("#") and current is code:
                current = []
                directives.append(current)
            current.append(Token(text, found.start()))
    return code, directives


def walk(tokens: list[Token]) -> Iterator[tuple[Token, str, str, list[str]]]:
    """Each token, the texts before and after it, and what it is inside: "struct", "enum", a macro, or a bracket."""
    texts = ["", "", *(token.text for token in tokens), ""]
    scopes: list[str] = []
    for at, token in enumerate(tokens):
        earlier, before, text, after = texts[at : at + 4]
        if text in CLOSERS.values() and scopes:
            scopes.pop()
        yield token, before, after, scopes
        if text == "{" and (before in TAG_KEYWORDS or earlier in TAG_KEYWORDS):
            scopes.append("enum" if "enum" in (earlier, before) else "struct")
        elif text == "(" and before in TAKES_MEMBER_LAST:
            scopes.append("offsetof")
        elif text == "(" and after == "*":
            scopes.append("(*")
        elif text in CLOSERS:
            scopes.append(text)


def mark_members(tokens: list[Token]) -> None:
    for token, before, after, scopes in walk(tokens):
        token.is_member = (
            before in (".", "->")
            or (scopes[-1:] == ["struct"] and after in (";", ",", "[", ":"))
            or (scopes[-2:] == ["struct", "(*"] and after == ")")
            or (scopes[-1:] == ["offsetof"] and after == ")")
        )


def declared_names(code: list[Token]) -> Iterator[str]:
    """Functions, variables, types, tags and enumerators at file scope."""
    in_initializer = False
    for token, before, after, scopes in walk(code):
        if not scopes and token.text in ("=", ";"):
            in_initializer = token.text == "="
        if in_initializer or "{" in scopes or not token.text.isidentifier():
            continue
        is_tag = before in TAG_KEYWORDS and after == "{"
        is_enumerator = scopes[-1:] == ["enum"] and before in ("{", ",")
        is_declarator = not scopes and after in ("(", "[", "=", ";", ",")
        is_function_pointer = scopes == ["(*"] and after == ")"
        if is_tag or is_enumerator or is_declarator or is_function_pointer:
            yield token.text


def make_names_private(path: Path, source: str) -> str:
    code, directives = tokenize(source)
    macros = [directive for directive in directives if directive[1:2] and directive[1].text == "define"]
    if any(token.text == "#" for macro in macros for token in macro[1:]):
        sys.exit(f"{path}: a macro turns its argument into a string, which renaming could change; pass the string")
    names = {*declared_names(code), *(macro[2].text for macro in macros)}
    names = {name for name in names - KEYWORDS if not name.startswith(("dt_", "DT_", "_", "static_assert", "ZSTD_"))}
    renamed: list[Token] = []
    for tokens in (code, *(directive[2:] for directive in directives)):
        mark_members(tokens)
        renamed += (token for token in tokens if token.text in names and not token.is_member)
    prefix = "_".join(path.relative_to(CORE).with_suffix("").parts) + "__"
    cuts = [0, *sorted(token.start for token in renamed), len(source)]
    return prefix.join(source[start:end] for start, end in zip(cuts, cuts[1:], strict=False))


def unfold(path: Path, included: set[str]) -> Iterator[str]:
    """The headers that the file is the first to include, and then the file."""
    source = path.read_text("utf-8")
    for header in OWN_INCLUDE.findall(source):
        if header not in included:
            included.add(header)
            yield from unfold(CORE / header, included)
    source = FEATURE_MACRO.sub("", OWN_INCLUDE.sub("", source))
    yield f"\n/* ======== {path.relative_to(ROOT).as_posix()} ======== */\n\n"
    yield make_names_private(path, source) if path.suffix == ".c" else source


def amalgamate() -> str:
    licence = "\n".join(f" * {line}".rstrip() for line in (ROOT / "LICENSE").read_text("utf-8").splitlines())
    included = {"dovetail.h"}
    # The macros of the system's own headers come last, where they cannot reach the names of the rest.
    sources = sorted(CORE.rglob("*.c"), key=lambda path: (path.parent.name == "os", path))
    return PROLOGUE.format(licence=licence) + "".join(piece for path in sources for piece in unfold(path, included))


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "dovetail.c").write_text(amalgamate(), "utf-8")
    shutil.copyfile(CORE / "include/dovetail.h", folder / "dovetail.h")
