"""Python's functions inside a job."""

import contextvars
import itertools
import threading

import dovetail as dt
from support import Case, column

KEYED = dt.range(9000).with_("id % 3 as k")


class Rows(Case):
    def test_map_filter_and_batches(self):
        rows = dt.range(3000).filter(lambda row: row["id"] % 1000 == 1).map(lambda row: {**row, "s": str(row["id"])})
        self.assertEqual(column(rows, "s"), ["1", "1001", "2001"])
        for double in (lambda c: {"id": [2 * n for n in c["id"]]}, lambda _, count: {"id": range(0, 2 * count, 2)}):
            self.assertEqual(column(dt.range(3).map_batches(double)), [0, 2, 4])

    def test_a_function_may_yield_return_or_emit(self):
        def yields(row):
            yield from ({"n": n} for n in range(row["id"]))

        def emits(row, out):
            reused = {}
            for reused["n"] in range(row["id"]):
                out(reused)

        for function in (yields, emits, lambda row: [(n,) for n in range(row["id"])]):
            self.assertEqual(column(dt.range(4).flat_map(function, schema="n int64"), "n"), [0, 0, 1, 0, 1, 2])

    def test_rows_that_nobody_would_take_are_not_lost(self):
        def yields(row, emit=None):
            yield row

        for function in (yields, lambda row, emit: [row], lambda row, emit: row):
            with self.fails("misuse", "flat_map:", "pass each row to it"):
                dt.range(3).flat_map(function).count()
        self.assertEqual(dt.range(3).flat_map(lambda row, emit: [emit(row), emit(row)]).count(), 6)
        with self.fails("misuse", "cannot yield"):
            dt.range(3).each_partition(yields)

    def test_a_row_is_copied_before_its_function_changes_it(self):
        def windows(rows):
            ids = []
            for row in rows:
                ids.append(row["id"])
                yield {"ids": ids}

        self.assertEqual(column(dt.range(2).map_partitions(windows), "ids"), [[0], [0, 1]])

    def test_an_endless_producer_is_stopped_and_cleans_up(self):
        cleaned = []

        def yields():
            try:
                yield from ((n,) for n in itertools.count())
            finally:
                cleaned.append("yields")

        def emits(emit):
            try:
                for n in itertools.count():
                    emit(n)
            finally:
                cleaned.append("emits")

        for producer in (yields, emits):
            self.assertEqual(column(dt.generate(producer, schema="id int64").limit(2)), [0, 1])
        self.assertEqual((cleaned, threading.active_count()), (["yields", "emits"], 1))

    def test_an_exception_keeps_its_value_and_traceback(self):
        def broken(*_):
            raise KeyError("lost")

        for dataset in (KEYED.map(broken), KEYED.group_by("k").map_groups(broken), KEYED.group_by("k").reduce(broken)):
            with self.assertRaises(dt.Error) as caught:
                dataset.write(self.folder / "out.csv")
            self.assertEqual((caught.exception.code, str(caught.exception)), ("host_error", "KeyError: 'lost'"))
            self.assertIs(caught.exception.__cause__, caught.exception.value)
        self.assertEqual((list(self.folder.iterdir()), threading.active_count()), ([], 1))

    def test_stop_iteration_from_a_function_is_a_failure_and_not_an_end(self):
        def stops(*_):
            return next(iter(()))

        for dataset in (KEYED.map(stops), KEYED.flat_map(stops), KEYED.map_partitions(stops)):
            with self.fails("host_error"):
                dataset.collect()

    def test_a_wrong_result_names_the_verb(self):
        with self.fails("bad_data", "map:", "flat_map"):
            KEYED.map(lambda row: None).collect()
        with self.fails("bad_data", "flat_map:", "yield"):
            KEYED.flat_map(lambda row: row).collect()
        with self.fails("bad_data", "map:", 'column "n"'):
            KEYED.map(lambda row: {"n": "x"}, schema="n int64").collect()


class Groups(Case):
    def test_map_groups_may_leave_rows_unread(self):
        def best_two(key, rows):
            yield {**key, "ids": [row["id"] for row in itertools.islice(rows, 2)]}

        best = KEYED.group_by("k").map_groups(best_two, sort="id desc").sort("k")
        self.assertEqual(column(best, "ids"), [[8997, 8994], [8998, 8995], [8999, 8996]])

    def test_reduce_folds_in_order_and_sets_the_keys(self):
        letters = dt.from_([{"k": n % 2, "s": letter} for n, letter in enumerate("abcdef")])
        folded = letters.group_by("k").reduce(lambda a, b: {"s": a["s"] + b["s"]}).sort("k")
        self.assertEqual(folded.collect(), [{"k": 0, "s": "ace"}, {"k": 1, "s": "bdf"}])

    def test_cogroup_reads_either_side_first(self):
        def count(key, left, right, emit):
            on_right = sum(1 for _ in right)
            emit(key["k"], sum(1 for _ in left), on_right)

        right = dt.range(4000).with_("2 + id % 2 as k")
        counts = KEYED.cogroup(right, count, on="k", schema="k int64, l int64, r int64").sort("k").collect()
        wanted = [(0, 3000, 0), (1, 3000, 0), (2, 3000, 2000), (3, 0, 2000)]
        self.assertEqual([tuple(row.values()) for row in counts], wanted)

    def test_partitions_take_turns_in_either_mode(self):
        def total(rows, partition):
            yield {"p": partition, "id": sum(row["id"] for row in rows)}

        for mode in ("staged", "pipelined"):
            totals = dt.range(30000).repartition(4, "id").map_partitions(total).sort("p").collect(mode=mode)
            self.assertEqual([row["p"] for row in totals], [0, 1, 2, 3])
            self.assertEqual(sum(row["id"] for row in totals), sum(range(30000)))

    def test_a_function_may_run_a_job_on_its_own_rows_and_sees_context_variables(self):
        variable = contextvars.ContextVar("variable")
        variable.set("seen")
        counted = KEYED.map_partitions(lambda rows: [{"n": dt.from_(rows).count(), "v": variable.get()}])
        self.assertEqual(counted.collect(), [{"n": 9000, "v": "seen"}])

    def test_rows_cannot_be_read_after_their_function(self):
        kept = []
        KEYED.each_partition(kept.append)
        with self.fails("misuse", "had ended"):
            next(kept[0])

    def test_the_shuffle_alone(self):
        shuffle, counts = dt.shuffle(key="word", partitions=2, combine="sum(n) as n", sort="word"), {}
        for text in ("to be or", "not to be"):
            shuffle.producer(lambda text=text: ({"word": word, "n": 1} for word in text.split()))
        shuffle.consumer(lambda rows, partition: counts.update((row["word"], row["n"]) for row in rows))
        self.assertEqual(shuffle.run()["state"], "done")
        self.assertEqual(counts, {"to": 2, "be": 2, "or": 1, "not": 1})

    def test_a_shuffle_takes_combine_as_a_job_option_too(self):
        for switch in (True, False):
            shuffle, rows = dt.shuffle(key="n", combine=switch), []
            shuffle.producer(lambda: [{"n": 1}, {"n": 1}])
            shuffle.consumer(lambda given, rows=rows: rows.extend(given))
            shuffle.run()
            self.assertEqual(rows, [{"n": 1}, {"n": 1}])
