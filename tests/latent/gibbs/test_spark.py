"""The Spark job against one machine, on two executor processes that talk over loopback.

The address `viewfs://cluster/store` stands for HDFS or S3: only Hadoop knows which folder it means.
"""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from latent.datasets.newsgroups import read_posts
from latent.gibbs import MultinomialMixture, agreement
from latent.gibbs.spark import SparkMultinomialMixture, count_texts, distribute_posts
from latent.gibbs.spark.__main__ import run
from latent.gibbs.spark.storage import HadoopCheckpoint
from latent.text import A_TO_Z, WordCounter

pytestmark = pytest.mark.spark

CLUSTER = "local-cluster[2,1,512]"
SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.executor.memory": "512m",
    "spark.cores.max": "2",
    "spark.scheduler.minRegisteredResourcesRatio": "1",  # Wait for both executors.
    "spark.ui.enabled": "false",
    # These JVMs live too briefly for the optimising compiler to repay its work.
    "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
}
MODEL = {"n_components": 3, "alpha": 0.7, "beta": 0.5, "random_state": 4}
STORE = "viewfs://cluster/store"
JOB = {"partitions": 2, "words": 20, "min_length": 3, "keep_stop_words": False, **MODEL}


@pytest.fixture(scope="module")
def spark_home(tmp_path_factory, read_only_python):
    """A Spark home of links, because the cluster's workers write their logs into it."""
    installed = Path(pytest.importorskip("pyspark").__file__).parent
    home = tmp_path_factory.mktemp("spark")
    for name in "bin", "jars", "python":
        (home / name).symlink_to(installed / name)
    environment = {
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_SCALA_VERSION": "2.13",
        "SPARK_SUBMIT_OPTS": SETTINGS["spark.executor.extraJavaOptions"],
        "PYSPARK_PYTHON": str(read_only_python or sys.executable),
        "SPARK_LOCAL_DIRS": str(home / "scratch"),
        "PYSPARK_DRIVER_PYTHON": sys.executable,
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        yield home


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """The folder behind `STORE`."""
    return tmp_path_factory.mktemp("store")


@pytest.fixture(scope="module")
def settings(store):
    link = {"spark.hadoop.fs.viewfs.mounttable.cluster.link./store": store.as_uri()}
    return SETTINGS | link


@pytest.fixture(scope="module")
def context(spark_home, settings):
    from pyspark import SparkConf, SparkContext

    with SparkContext(CLUSTER, "test", conf=SparkConf().setAll(settings.items())) as context:
        yield context


@pytest.fixture(scope="module")
def lines(tmp_path_factory):
    """Sixty short posts out of order, some empty, whose classes stay uncertain."""
    rng = np.random.default_rng(0)
    words = [a + b + "x" for a in "abcde" for b in "fghijk"]
    bags = rng.dirichlet(np.ones(len(words)), size=3)
    path = tmp_path_factory.mktemp("posts") / "posts.txt"
    with path.open("w", encoding="utf-8-sig", newline="\r\n") as file:
        for number in rng.permutation(60):
            text = " ".join(rng.choice(words, number % 10, p=bags[number % 3]))
            print(f'<doc id="all/group{number % 3}/{number}">{text} née</doc>\n', file=file)
    return path


@pytest.fixture(scope="module")
def local(lines):
    posts, counter = read_posts(lines), WordCounter(20)
    return posts, counter, counter.fit_transform(posts["text"])


@pytest.fixture(scope="module")
def blocks(context, local):
    return count_texts(context.parallelize(local[0]["text"].tolist(), 2), WordCounter(20))


def assert_same_chain(model, counts, init="random"):
    expected = MultinomialMixture(**MODEL, n_iter=model.n_iter, init=init).fit(counts)
    assert len(set(expected.log_joint_)) == model.n_iter  # The chain is still moving.
    np.testing.assert_array_equal(model.log_joint_, expected.log_joint_)
    np.testing.assert_array_equal(model.labels_.collect(), expected.labels_)
    np.testing.assert_array_equal(model.weights_, expected.weights_)
    np.testing.assert_array_equal(model.predict_proba(counts), expected.predict_proba(counts))


def test_tasks_run_in_two_executor_processes(context):
    def executor(_):
        import psutil

        return [next(p.pid for p in psutil.Process().parents() if p.name() == "java")]

    together = context.parallelize(range(2), 2).barrier().mapPartitions(executor)
    assert len(set(together.collect()) - {context._gateway.proc.pid}) == 2


def test_executors_fit_with_a_read_only_package_and_home(context, read_only_python):
    if not read_only_python:
        pytest.skip("needs Landlock")

    def fit(_):
        import latent
        from latent.kernels.document_classes import redraw_classes

        model = latent.MultinomialMixture(2, n_iter=1, random_state=0).fit([[90, 0], [0, 90]])
        return sorted(model.labels_), redraw_classes.stats.cache_path

    assert context.parallelize([0], 1).map(fit).collect() == [([0, 1], None)]


def test_an_archive_and_a_file_of_lines_give_the_posts_of_one_machine(context, lines, tmp_path):
    for name in "b/1", "a/2", "a/10":
        (tmp_path / "posts" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "posts" / name).write_text(f"Newsgroups: x\nSubject: {name}\n\nBody")
    with tarfile.open(tmp_path / "posts.tgz", "w:gz") as archive:
        archive.add(tmp_path / "posts", "posts")
    for given, path in (tmp_path / "posts.tgz", tmp_path / "posts"), (lines.as_uri(), lines):
        posts = distribute_posts(context, given, 3).collect()
        assert [list(post) for post in posts] == read_posts(path).to_numpy().tolist()


def test_uneven_and_empty_partitions_give_the_same_counts_and_chain(context, local):
    posts, expected_counter, counts = local
    texts = posts["text"].tolist()
    parts = [texts[:1], [], texts[1:45], texts[45:50], texts[50:]]
    counter = WordCounter(20)
    blocks = count_texts(context.parallelize(parts, 5).flatMap(iter), counter)
    assert list(counter.vocabulary_) == list(expected_counter.vocabulary_)
    stacked = sparse.vstack([block.counts for block in blocks.collect()])
    np.testing.assert_array_equal(stacked.toarray(), counts.toarray())
    assert_same_chain(SparkMultinomialMixture(**MODEL, n_iter=3).fit(blocks), counts)


def test_a_given_start_gives_the_same_chain(blocks, local):
    start = np.arange(60) // 20
    model = SparkMultinomialMixture(**MODEL, n_iter=2, init=start).fit(blocks)
    assert_same_chain(model, local[2], start)


def test_an_interrupted_run_resumes_on_other_partitions(context, blocks, local, tmp_path):
    class InterruptedMixture(SparkMultinomialMixture):
        def _send_parameters(self, blocks, totals, seed, sweep):
            sweeps.append(sweep)
            if sweeps == list(range(1, 12)):
                raise KeyboardInterrupt
            return super()._send_parameters(blocks, totals, seed, sweep)

    sweeps = []
    model = InterruptedMixture(**MODEL, n_iter=12, checkpoint=tmp_path / "chain.npz")
    with pytest.raises(KeyboardInterrupt):
        model.fit(blocks)
    texts = context.parallelize(local[0]["text"].tolist(), 1)
    assert_same_chain(model.fit(count_texts(texts, WordCounter(20))), local[2])
    assert min(sweeps[11:]) == 11
    assert_same_chain(model.fit(blocks), local[2])  # A finished run still has its labels.

    with pytest.raises(ValueError, match="other data"):
        model.fit(blocks.map(lambda block: block._replace(counts=block.counts[::-1])))
    with pytest.raises(ValueError, match="more than n_iter=11"):
        model.set_params(n_iter=11).fit(blocks)
    with pytest.raises(ValueError, match="beta was"):
        model.set_params(beta=2).fit(blocks)


@pytest.mark.parametrize("bad", [{"init": "tempered"}, {"init": [0, 1]}, {"n_iter": 0}])
def test_bad_settings_are_named(blocks, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        SparkMultinomialMixture(**bad).fit(blocks)


def test_a_checkpoint_at_an_address_resumes_even_from_a_crash_between_renames(blocks, local, store):
    model = SparkMultinomialMixture(**MODEL, n_iter=1, checkpoint=f"{STORE}/crash/chain.npz")
    model.fit(blocks).set_params(n_iter=2).fit(blocks)
    assert [path.name for path in store.glob("crash/[!.]*")] == ["chain.npz"]
    (store / "crash/chain.npz").rename(store / "crash/chain.npz.previous")
    with pytest.raises(ValueError, match="already holds 2 iterations"):
        model.set_params(n_iter=1).fit(blocks)
    assert_same_chain(model.set_params(n_iter=3).fit(blocks), local[2])
    assert [path.name for path in store.glob("crash/[!.]*")] == ["chain.npz"]
    assert not Path("viewfs:").exists()


@pytest.mark.parametrize("address", ["nosuch://store/a", "viewfs://cluster/a", f"{STORE}/file/a"])
def test_a_place_that_cannot_be_written_is_refused_before_any_work(context, store, address):
    (store / "file").touch()
    with pytest.raises(OSError, match=address):
        run(context, "posts that are never read", labels=address, **JOB)
    with pytest.raises(OSError, match=address):
        HadoopCheckpoint(context, address, "data", {})


def test_labels_that_exist_are_refused_before_any_work(context, store):
    (store / "old labels").mkdir()
    with pytest.raises(OSError, match="exists"):
        run(context, "posts that are never read", labels=f"{STORE}/old labels", **JOB)
    assert (store / "old labels").exists()


def test_the_job_opens_and_extends_a_checkpoint_of_version_1(context, store):
    # Release 0.2.0 saved these after two sweeps. Its words were runs of a-z, and split "naïve".
    released = Path(__file__).parents[1] / "checkpoints_1"
    shutil.copy(released / "SparkMultinomialMixture.npz", store / "old.npz")
    posts = released / "spark_posts.txt"
    run(context, posts, labels=f"{STORE}/same", n_iter=2, checkpoint=f"{STORE}/old.npz", **JOB)
    assert read_labels(store / "same") == (released / "spark_labels.txt").read_text()

    run(context, posts, labels=None, n_iter=3, checkpoint=store / "old.npz", **JOB)
    counter = WordCounter(20, min_length=3, stop_words="english", token_pattern=A_TO_Z)
    counts = counter.fit_transform(read_posts(posts)["text"])
    unbroken = MultinomialMixture(**MODEL, n_iter=3, init="random").fit(counts)
    np.testing.assert_allclose(np.load(store / "old.npz")["log_joint"], unbroken.log_joint_)


def read_labels(folder):
    return "".join(part.read_text() for part in sorted(folder.glob("part-*")))


def submit(spark_home, settings, master, *arguments):
    job = Path(sys.modules["latent.gibbs.spark"].__file__).with_name("__main__.py")
    options = [part for item in settings.items() for part in ("--conf", "=".join(item))]
    command = [spark_home / "bin/spark-submit", "--master", master, *options, job, *arguments]
    return subprocess.run(
        list(map(os.fspath, command)), capture_output=True, text=True, timeout=600
    )


def test_spark_submit_reports_the_chain_of_one_machine(spark_home, settings, lines, local, store):
    options = "--components 3 --alpha 0.7 --beta 0.5 --seed 4 --words 20 --sweeps 2 --partitions 2"
    outputs = "--labels", f"{STORE}/labels", "--checkpoint", f"{STORE}/chain.npz"
    done = submit(spark_home, settings, CLUSTER, lines, *options.split(), *outputs)
    assert done.returncode == 0, done.stdout + done.stderr

    posts, _, counts = local
    expected = MultinomialMixture(**MODEL, n_iter=2, init="random").fit(counts)
    saved = read_labels(store / "labels")
    assert saved == "".join(map("{}\t{}\n".format, posts["id"], expected.labels_))
    assert f"NMI: {agreement(expected.labels_, posts['category'])['NMI']:.3f}" in done.stdout
    np.testing.assert_array_equal(np.load(store / "chain.npz")["log_joint"], expected.log_joint_)


def test_a_fault_that_an_executor_finds_ends_the_job_with_its_cause(spark_home, tmp_path):
    (tmp_path / "twice.txt").write_text('<doc id="a/1">text</doc>\n' * 2)
    done = submit(spark_home, SETTINGS, "local[1]", tmp_path / "twice.txt")
    assert done.returncode == 1
    assert (
        "\nError: The post a/1 occurs twice. Remove one copy." in f"\n{done.stdout}\n{done.stderr}"
    )
