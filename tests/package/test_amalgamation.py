"""The core as one C file."""

import sys
import unittest

from installed import PACKAGES, ROOT, VERSION, WARNINGS, assert_runs_main_job, heavy, package, shell, unpack

sys.path.append(str(ROOT / "scripts"))
from amalgamate import make_names_private


class RenamingTest(unittest.TestCase):
    def check(self, marked):
        """An @ marks each name that gets the prefix."""
        self.assertEqual(make_names_private(ROOT / "core/a/b.c", marked.replace("@", "")), marked.replace("@", "a_b__"))

    def test_every_kind_of_private_name_is_renamed(self):
        self.check("#define @MOST(x) (x)\nenum { @ONE = @MOST(1), @TWO };\nstatic const int @table[] = {@ONE}, *p;")
        self.check("typedef struct @node { enum { @RED } colour; struct @node *next; } @node;")
        self.check("typedef int (*@visitor)(int);\nstatic int @visit(@visitor v) { return v(0); }")

    def test_members_strings_comments_and_shared_names_stay(self):
        self.check(
            "struct @s { int step, other[@step]; void (*step)(void); };\n"
            "static int @step(struct @s *p) { return p->step + (*p).step + offsetof(struct @s, step); } /* step */\n"
            'const dt_class dt_class_b = {"step", .step = @step};'
        )

    def test_a_macro_that_could_spell_a_renamed_name_is_refused(self):
        with self.assertRaises(SystemExit):
            make_names_private(ROOT / "core/a/b.c", "#define NAME(x) #x\n")


class AmalgamationTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        package("amalgamation")
        cls.folder = unpack(PACKAGES / f"dovetail-{VERSION}-amalgamation.tar.gz").name

    def check(self, compiler):
        shell(f'{compiler} {WARNINGS} -I{self.folder} {self.folder}/dovetail.c "$EXAMPLES/totals.c" -lz -lm -o whole')
        assert_runs_main_job("./whole - -")

    def test_clang_builds_it_cleanly_with_its_assertions_and_all_codecs(self):
        self.check("clang -std=c11 -DDT_DEBUG -DDT_WITH_ZSTD -lzstd -DDT_WITH_BROTLI -lbrotlidec")

    def test_gcc_accepts_it(self):
        shell(f"gcc -fsyntax-only {WARNINGS} {self.folder}/dovetail.c")

    @heavy
    def test_gcc_optimises_it_cleanly_and_fuses_no_float_operations(self):
        self.check("gcc -O2 -march=native")
        self.assertNotRegex(shell("objdump -d --no-show-raw-insn whole").stdout, r"\sv?fn?m(add|sub)")

    @heavy
    def test_clang_optimises_it_cleanly(self):
        self.check("clang -O3")
