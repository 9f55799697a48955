# Builds and tests the Python package. Runs in the checkout's root, after setup.sh and build.sh.

probe_python() { python3 -c 'import sys; assert sys.version_info >= (3, 10)'; }
need_python() { require python probe_python python python3; }

probe_java() { java -version 2>&1 | grep -E 'version "(17|21)\.'; }

# Sets SPARK_PYTHON to one that has PySpark.
need_spark() {
    require java probe_java "openjdk=17" openjdk-17-jre-headless
    SPARK_PYTHON=$CACHE/spark/bin/python
    [[ -x $CACHE/spark/bin/spark-submit ]] || conda_install spark pyspark=4.1.2 python=3.12 ||
        die "cannot set up PySpark; install micromamba, mamba or conda"
}

# build_wheel OUTPUT_DIR: links the library that `./dev build` makes, and so compiles the core no second time.
build_wheel() {
    need_python
    need_cc
    local archive=zig-out/lib/libdovetail.a
    try_zig || archive=zig-out/cc/release.a
    build_product install && python3 bindings/python/packaging/dovetail_build.py "$1" "$archive"
}

# Unpacks a new wheel into zig-out/python, and puts that on PYTHONPATH.
build_python_package() {
    local folder=$ROOT/zig-out/python
    rm -rf "$folder"
    build_wheel "$folder" && python3 -m zipfile --extract "$folder"/*.whl "$folder" && export PYTHONPATH=$folder
}

# The tests on Spark run under --all, or when a filter names them.
run_python_tests() {
    local files file
    files=$(select_tests tests/python 'test_*.py')
    [[ $files ]] && tools_for tests/python need_peers || return 0
    if ! build_python_package; then
        record_build_failure "the Python package"
        return
    fi
    export DOVETAIL=$ROOT/zig-out/bin/dovetail
    for file in $files; do
        if [[ $file != */test_spark.py ]]; then
            start_part run_oracle_test "$file"
        elif [[ ${DOVETAIL_TEST_ALL:-} || ${FILTERS[*]:-} == *spark* ]]; then
            if tools_for "$file" need_spark; then PYTHON=$SPARK_PYTHON start_part run_oracle_test "$file"; fi
        else
            record_skip "$file" "it runs under --all"
        fi
    done
    await_parts
}

run_spark_bench() {
    build_python_package
    zig_build bench-tools
    need_spark
    need_peers
    DOVETAIL=$ROOT/zig-out/bin/dovetail BENCH_TOOLS=$ROOT/zig-out/bench BENCH_CACHE=$CACHE/bench \
        SPARK_PYTHON=$SPARK_PYTHON exec "$PYTHON" tests/bench/spark.py "$@"
}
