"""Jobs in a host's loop, in asyncio, in threads, and under Ctrl-C."""

import asyncio
import concurrent.futures
import gc
import json
import signal
import subprocess
import sys
import threading

import dovetail as dt
from support import Case, column

ENDLESS = dt.range(10**15)


def memory_in_use(engine):
    return dt.range(0).collect(engine=engine).status["memory"]["used"]


class Stepping(Case):
    def test_a_job_is_stepped_to_its_result(self):
        progress = []
        job = dt.range(10**6).agg("sum(id) as id").start(collect=True, on_progress=lambda p, _: progress.append(p))
        self.assertEqual(job.step(0), (False, "more"))
        with self.fails("misuse", "has not ended"):
            job.result()
        while not job.step(2):
            pass
        self.assertEqual((job.result(), job.progress(), progress[-1]), ([{"id": 499999500000}], 1, 1))

    def test_cancelling_leaves_no_output(self):
        job = ENDLESS.start(write=self.folder / "out.csv")
        job.step(5)
        job.cancel()
        with self.fails("cancelled"):
            job.wait()
        self.assertEqual((job.status()["state"], list(self.folder.iterdir())), ("cancelled", []))

    def test_leaving_a_loop_frees_the_job_without_the_collector(self):
        engine = dt.engine()
        before = memory_in_use(engine)
        gc.disable()
        self.addCleanup(gc.enable)
        for dataset in (ENDLESS, ENDLESS.map(dict), ENDLESS.map_partitions(lambda rows: rows)):
            for _ in dataset.rows(engine=engine):
                break
            self.assertEqual((memory_in_use(engine), threading.active_count()), (before, 1))

    def test_an_inlet_pushes_back_and_drains(self):
        inlet, numbers = dt.inlet(schema="id int64"), list(range(20000))

        def feed():
            while numbers and inlet.push((numbers[-1],)):
                numbers.pop()
            if not numbers:
                inlet.finish()

        inlet.on_drain(feed)
        feed()
        self.assertTrue(numbers)
        self.assertEqual(inlet.count(), 20000)

    def test_a_trickle_is_polled_and_a_failure_keeps_its_reason(self):
        inlet = dt.inlet(bytes=True)
        inlet.push(b"a,b\n1,")
        inlet.push(b"2\n")
        inlet.finish()
        self.assertEqual(list(dt.read(inlet).batches()), [{"a": [1], "b": [2]}])
        inlet = dt.inlet(schema="id int64")
        job = inlet.start(stream=True)
        inlet.push({"id": 1})
        while job.step().why == "more":
            pass
        self.assertEqual((job.poll(), job.poll()), ({"id": [1]}, None))
        inlet.fail(reason := OSError("reset"))
        with self.fails("host_error", "reset") as caught:
            job.wait()
        self.assertIs(caught.exception.value, reason)

    def test_waiting_for_what_cannot_come_is_an_error(self):
        with self.fails("misuse", "finish()"):
            dt.inlet().collect()
        with self.fails("misuse", "polled"):
            ENDLESS.start(stream=True).wait()

    def test_step_shares_time_among_jobs(self):
        engine = dt.engine(pools={"default": {"mode": "fair"}})
        with ENDLESS.agg("count(*)").start(collect=True, engine=engine):
            small = dt.range(3).start(collect=True, engine=engine)
            while small.status()["state"] == "running":
                self.assertFalse(dt.step(2, engine))
        while not dt.step(2, engine):
            pass
        self.assertEqual(len(small.result()), 3)

    def test_a_strategy_chooses_the_mode(self):
        dt.strategy("by_tag", lambda job: (job["tags"]["mode"], "the tag says so"))
        status = dt.range(9).repartition(2).collect(strategy="by_tag", tags={"mode": "staged"}).status
        self.assertEqual((status["mode"], status["reason"]), ("staged", "the tag says so"))

    def test_a_trace_and_a_report_outlive_the_job(self):
        job = dt.range(9).start(collect=True, trace=True)
        job.wait()
        self.assertTrue(json.loads(job.trace())["traceEvents"])
        self.assertIn(r'"title":"\u003c/script>"', job.report("</script>"))

    def test_threads_share_an_engine_and_its_cache(self):
        engine, cached = dt.engine(memory="16MB"), dt.range(50000).with_("id % 7 as k").cache()

        def total(key):
            return column(cached.filter("k = ?", key).map(dict).agg("sum(id) as id"), engine=engine)[0]

        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(total, range(7))), [sum(range(key, 50000, 7)) for key in range(7)])


class CtrlC(Case):
    def test_it_stops_a_job_wherever_it_is(self):
        announce = "on_progress=lambda *_: print('running', flush=True)"
        sleep = "(print('running', flush=True), time.sleep(600))"
        for action in (
            f"dt.range(10**15).agg('sum(id % 2)').write('out.csv', {announce})",
            f"dt.read('-').write('out.csv', {announce})",
            f"dt.range(9).map(lambda row: {sleep}).write('out.csv')",
            f"dt.range(9).map_partitions(lambda rows: {sleep}).write('out.csv')",
            f"import pyarrow; pyarrow.table(dt.range(10**15).agg('sum(id % 2)').batches({announce}))",
            f"import duckdb; g = dt.range(10**15).agg('sum(id % 2)').batches({announce}); duckdb.execute('from g')",
            # As when DuckDB opens the stream on a worker. Python does not exit before that thread has ended.
            f"import pyarrow, threading; g = dt.range(10**15).agg('sum(id % 2)').batches({announce}); "
            "pyarrow.schema(g); threading.Thread(target=pyarrow.table, args=[g]).start(); time.sleep(600)",
            f"import polars; polars.DataFrame(dt.range(9).map(lambda row: {sleep}))",
        ):
            code = "import signal, time, dovetail as dt; signal.signal(2, signal.default_int_handler); " + action
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            with (
                self.subTest(action),
                subprocess.Popen([sys.executable, "-c", code], cwd=self.folder, **pipes) as child,
            ):
                try:
                    self.assertEqual(child.stdout.readline(), b"running\n")
                    child.send_signal(signal.SIGINT)
                    status = child.wait(20)
                finally:
                    child.kill()
                # A library that reads Arrow may raise an error of its own for the interrupt.
                self.assertIn(status, (-signal.SIGINT, 1) if action.startswith("import") else (-signal.SIGINT,))
                self.assertIn(b"KeyboardInterrupt", child.stderr.read())
                self.assertEqual(list(self.folder.iterdir()), [])

    def test_it_cleans_up_at_once_even_if_the_program_keeps_the_job(self):
        def interrupt_once_begun(*_):
            if any(self.folder.glob(".*/**/id=*")):
                raise KeyboardInterrupt

        for hook in ("pause", "on_progress"):
            job = dt.range(10**6).start(write=self.folder / "out", partition_by="id", **{hook: interrupt_once_begun})
            with self.subTest(hook), job:
                self.assertRaises(KeyboardInterrupt, job.wait)
                self.assertEqual((list(self.folder.iterdir()), job.status()["state"]), ([], "cancelled"))


class Asyncio(Case):
    def test_other_tasks_run_meanwhile_and_a_timeout_cancels(self):
        async def main():
            job = ENDLESS.agg("count(*)").start(collect=True)
            endless = asyncio.ensure_future(job)
            self.assertEqual(await dt.range(2).start(collect=True), [{"id": 0}, {"id": 1}])
            with self.assertRaises(asyncio.TimeoutError):
                await asyncio.wait_for(endless, 0.01)
            self.assertEqual(job.status()["state"], "cancelled")

        asyncio.run(main())

    def test_more_jobs_than_fit_wait_their_turn(self):
        engine = dt.Engine(memory="8MB")
        groups = dt.range(100_000).group_by("id::text as s").agg("count(*) as n").sort("s desc")
        totals = groups.agg("first(s) as top", "sum(n) as n")

        async def main():
            return await asyncio.gather(*(totals.start(collect=True, engine=engine) for _ in range(24)))

        self.assertEqual(asyncio.run(main()), [[{"top": "99999", "n": 100_000}]] * 24)

    def test_functions_and_sources_may_be_async(self):
        async def numbers():
            for n in range(4):
                await asyncio.sleep(0)
                yield {"id": n}

        async def is_odd(row):
            return row["id"] % 2

        async def twice(row):
            yield row
            yield row

        async def main():
            return [row["id"] async for row in dt.generate(numbers).filter(is_odd).flat_map(twice).rows()]

        self.assertEqual(asyncio.run(main()), [1, 1, 3, 3])
        with self.fails("misuse", "must be awaited"):
            dt.range(1).filter(is_odd).collect()

    def test_a_slow_source_gives_its_rows_before_it_ends(self):
        async def main():
            seen = asyncio.Event()

            async def trickle():
                yield {"id": 1}
                await seen.wait()
                raise ValueError("the line went down")

            with self.fails("host_error", "went down"):
                async for _ in dt.from_(trickle()).rows():
                    seen.set()

        asyncio.run(asyncio.wait_for(main(), 60))
