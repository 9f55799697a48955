"""What the C package promises for ever: its symbols, signatures, constants and struct layouts.

interface.txt lists them, as a compiler sees the header. A line may be added there, and none may change or go, except
that a struct that starts with `struct_size` may grow. A failure shows the lines to add.
"""

import ctypes
import difflib
import json
import re
import unittest

from installed import PREFIX, ROOT, VERSION, WARNINGS, shell

HEADERS = "#include <dovetail.h>\n#include <dovetail_dispatchers.h>\n"
INCLUDE = '-I"$PREFIX/include"'


def declarations():
    tree = json.loads(shell(f"clang {INCLUDE} -fsyntax-only -Xclang -ast-dump=json -x c -", HEADERS).stdout)
    for node in tree["inner"]:
        for member in node["inner"] if node["kind"] == "EnumDecl" else [node]:
            if member.get("name", "").startswith(("dt_", "DT_", "Arrow")):
                yield member


def describe(node):
    """Pairs of a line, and the C expression whose value ends it, or None."""
    name, kind = node["name"], node["kind"]
    if kind == "EnumConstantDecl":
        yield f"constant {name} =", name
    elif kind == "FunctionDecl":
        yield f"function {name}: {node['type']['qualType']}", None
    elif kind == "TypedefDecl":
        yield f"type {name}: {node['type']['qualType']}", None
    elif node.get("completeDefinition"):
        yield f"struct {name} of size", f"sizeof(struct {name})"
        for field in (member for member in node["inner"] if member["kind"] == "FieldDecl"):
            yield (
                f"field {name}.{field['name']}: {field['type']['qualType']} at",
                f"offsetof(struct {name}, {field['name']})",
            )


def interface():
    pairs = [pair for node in declarations() for pair in describe(node)]
    prints = (f'printf("{line} %ld\\n", (long)({value}));' if value else f'puts("{line}");' for line, value in pairs)
    program = f"{HEADERS}#include <stdio.h>\nint main(void) {{ {' '.join(prints)} }}"
    return shell(f"cc {INCLUDE} -x c - -o interface && ./interface", program).stdout.splitlines()


def defined_symbols(arguments):
    return set(re.findall(r"^\w+ [A-Z] (\S+)$", shell(f"nm --defined-only {arguments}").stdout, re.MULTILINE))


class InterfaceTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.lines = interface()
        cls.header = (PREFIX / "include/dovetail.h").read_text("utf-8")
        cls.functions = set(re.findall(r"^DT_API .*?(\w+)\(", cls.header, re.MULTILINE))

    @unittest.skipUnless(ctypes.sizeof(ctypes.c_void_p) == 8, "the layouts are those of 64-bit targets")
    def test_the_headers_are_as_listed(self):
        listed = (ROOT / "tests/package/interface.txt").read_text().splitlines()
        changes = list(difflib.unified_diff(sorted(listed), sorted(self.lines), lineterm="", n=0))
        if changes:
            self.fail("\n".join(changes))

    def test_the_shared_library_exports_the_header_and_nothing_else(self):
        self.assertEqual(defined_symbols('-D "$PREFIX/lib/libdovetail.so"'), self.functions)
        linking = shell('readelf -d "$PREFIX/lib/libdovetail.so"').stdout
        self.assertIn(f"soname: [libdovetail.so.{VERSION.split('.')[0]}]", linking)
        self.assertLessEqual(set(re.findall(r"library: \[lib(\w+)", linking)), {"c", "m", "z", "zstd", "brotlidec"})
        self.assertNotRegex(linking, "RPATH|RUNPATH")

    def test_the_static_libraries_define_only_prefixed_names(self):
        names = defined_symbols('"$PREFIX"/lib/*.a')
        self.assertLess(self.functions, names)
        self.assertEqual([name for name in names if not name.startswith("dt_")], [])

    def test_any_ffi_can_bind_the_header(self):
        structs = "|".join(line.split()[1] for line in self.lines if line.startswith("struct "))
        for line in self.lines:
            if not line.startswith("constant") and " Arrow" not in line.split(":")[0]:
                types = line.partition(": ")[2]
                self.assertNotRegex(types, r"\.\.\.|\b(int|long|short|unsigned|_Bool|enum)\b", line)
                if not line.startswith("type"):
                    self.assertNotRegex(types, rf"\b({structs})\b(?! \*)", line)

    def test_the_header_is_also_c99_and_c_plus_plus(self):
        program = HEADERS + "int main(void) { return !dt_version(); }\n"
        for compiler in ("gcc -x c -std=c99", "g++ -x c++ -std=c++98", "clang -x c++ -std=c++20"):
            shell(
                f"{compiler} -pedantic {WARNINGS} - $(pkg-config --cflags --libs dovetail) -o header && ./header",
                program,
            )

    def test_every_package_has_the_librarys_version(self):
        library = ctypes.CDLL(str(PREFIX / "lib/libdovetail.so"))
        library.dt_version.restype = ctypes.c_char_p
        self.assertEqual(library.dt_version().decode(), VERSION)
        self.assertEqual(shell("pkg-config --modversion dovetail").stdout.strip(), VERSION)
        self.assertEqual(json.loads((ROOT / "wasm/package.json").read_text())["version"], VERSION)

    def test_an_unknown_verb_is_answered_with_the_nearest_or_those_of_the_reference(self):
        def message_for(verb):
            error, out = ctypes.create_string_buffer(1024), ctypes.c_void_p()
            library.dt_dataset_new(verb, ctypes.c_size_t(len(verb)), None, None, None, ctypes.byref(out), error)
            return error.raw[4:].split(b"\0")[0].decode()

        library = ctypes.CDLL(str(PREFIX / "lib/libdovetail.so"))
        table = (ROOT / "docs/c.md").read_text("utf-8").split("\n| verb |")[1].split("\n\n")[0]
        verbs = re.findall(r"`(\w+)`", "".join(re.findall(r"^\|[^|]*", table, re.MULTILINE)))
        self.assertCountEqual(message_for(b"group_by").split("; use ")[1].split(", "), verbs)
        self.assertEqual(message_for(b"agregate"), 'unknown verb "agregate"; did you mean "aggregate"?')

    def test_the_reference_has_every_name_and_signature_of_the_header(self):
        reference = (ROOT / "docs/c.md").read_text("utf-8")
        signatures = {
            " ".join(found.split()) for found in re.findall(r"^DT_API (.*?;)", self.header, re.MULTILINE | re.DOTALL)
        }
        code = "".join(re.findall(r"```c\n(.*?)```", reference, re.DOTALL))
        self.assertEqual({" ".join(found.split()) for found in re.findall(r"[^;]+;", code)}, signatures)
        names = {re.split(r"[ :]", line)[1] for line in self.lines}
        own = {name for name in names if re.search(rf"\b{name.split('.')[0]}\b", self.header) and "Arrow" not in name}
        self.assertEqual(sorted(name for name in own if not re.search(rf"\b{name.split('.')[-1]}\b", reference)), [])
        self.assertEqual(set(re.findall(r"\b(?:dt|DT)_\w*[^\W_]\b", reference)) - names - {"DT_API"}, set())
