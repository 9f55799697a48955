"""The other packages, each installed outside the checkout and given the main job."""

import sys
import unittest

from installed import assert_runs_main_job, heavy, needs, package, shell


@heavy
class InstallsTest(unittest.TestCase):
    @needs("luarocks")
    def test_the_rock(self):
        package("rock")
        rocks = 'luarocks --lua-version 5.4 --lua-dir "${LUA%/bin/*}" --tree rocks'
        shell(f'{rocks} install "$PACKAGES"/*.src.rock LUA_INCDIR="$LUA_INCLUDE" CFLAGS="-O0 -fPIC"')
        job = 'read("-"):group_by("city"):agg("sum(fare) as total"):sort("total desc")'
        assert_runs_main_job(f"rocks/bin/dovetail -e '{job}'")

    def test_the_npm_tarball(self):
        package("npm")
        shell('npm install --offline --no-audit --prefix . "$PACKAGES"/*.tgz')
        script = """import { Dovetail } from "dovetail-engine";
            const dt = await Dovetail.open();
            await dt.read("-").groupBy("city").agg("sum(fare) as total").sort("total desc").write("-");"""
        shell("cat > main.mjs", script)
        assert_runs_main_job("node main.mjs")

    def test_the_wheel(self):
        package("wheel")
        shell(f'"{sys.executable}" -m venv venv && venv/bin/pip install --no-index "$PACKAGES"/*.whl')
        job = 'dt.read("-").group_by("city").agg("sum(fare) as total").sort("total desc").write("-")'
        assert_runs_main_job(f"env -i venv/bin/python -c 'import dovetail as dt; {job}'")

    def test_the_site_has_its_page_and_module(self):
        package("site")
        shell('test -s "$PACKAGES/playground/index.html" && find "$PACKAGES/playground" -name "*.wasm" | grep .')

    def test_a_zig_project_depends_on_it(self):
        shell("""
            git -C "$ROOT" ls-files -z --cached --others --exclude-standard |
                tar -czf source.tar.gz -C "$ROOT" --transform 's,^,dovetail/,' --null -T -
            cp -R "$EXAMPLES/zig" zig && cd zig
            zig fetch --global-cache-dir ../zig-cache --save=dovetail ../source.tar.gz""")
        assert_runs_main_job('cd zig && zig build run --system ../zig-cache/p "-j${DOVETAIL_JOBS:-2}"')
