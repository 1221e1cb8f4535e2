"""The job that clusters posts: give this file to `spark-submit`, or run the package with -m."""

import re
from operator import attrgetter
from typing import Any

import click
import numpy as np

from latent.checkpoints import OtherDataError
from latent.gibbs import agreement, cluster_table
from latent.gibbs.spark import SparkMultinomialMixture, count_texts, distribute_posts
from latent.gibbs.spark.storage import check_new_folder
from latent.text import A_TO_Z, WordCounter, top_words

POSITIVE = click.IntRange(min=1)


@click.command(context_settings={"show_default": True})
@click.argument("path")
@click.option("--components", "n_components", default=20, type=POSITIVE, help="Number of classes.")
@click.option("--sweeps", "n_iter", default=200, type=POSITIVE, help="Those saved are included.")
@click.option("--alpha", default=1.0, help="The prior on the classes' weights.")
@click.option("--beta", default=0.1, help="The prior on each class's words.")
@click.option("--seed", "random_state", default=0, help="Decides the start and the chain.")
@click.option("--words", default=20_000, type=POSITIVE, help="The size of the dictionary.")
@click.option("--min-length", default=3, type=POSITIVE, help="The fewest letters in a word.")
@click.option("--keep-stop-words", is_flag=True, help="Count English stop words too.")
@click.option("--partitions", type=POSITIVE, help="[default: one for each core]")
@click.option("--checkpoint", help="An address or a file on the driver: saved and resumed from.")
@click.option("--labels", help="A new folder in Spark's file system, for the lines id<tab>cluster.")
def main(**options: Any) -> None:
    """Cluster the posts in PATH, and report each cluster's categories and words.

    PATH is a tar archive, a folder, or a file with one post on each line.
    """
    try:
        from py4j.protocol import Py4JJavaError
        from pyspark import SparkConf, SparkContext
    except ModuleNotFoundError:
        raise click.ClickException("Spark is missing. Install latent-course[spark].") from None

    with SparkContext(conf=SparkConf().setIfMissing("spark.app.name", "latent gibbs")) as context:
        context.setLogLevel("ERROR")
        try:
            run(context, **options)
        except (OSError, ValueError) as error:
            raise click.ClickException(str(error)) from None
        except Py4JJavaError as error:
            # A fault in the input comes back from an executor inside pages of Java's traceback.
            if cause := re.search(
                r"(?:^(?:Value|FileNotFound|Permission)Error|mapred\.\w+): (.*)", str(error), re.M
            ):
                raise click.ClickException(cause[1]) from None
            raise


def run(
    context: Any,
    path: str,
    partitions: int | None,
    words: int,
    min_length: int,
    keep_stop_words: bool,
    labels: str | None,
    **settings: Any,
) -> None:
    """Do the job in a running Spark context. `settings` are those of the estimator."""
    if labels:
        check_new_folder(context, labels)
    posts = distribute_posts(context, path, partitions)
    stop_words = None if keep_stop_words else "english"
    counter = WordCounter(words, min_length=min_length, stop_words=stop_words)
    model = SparkMultinomialMixture(verbose=True, **settings)
    texts = posts.map(attrgetter("text"))
    try:
        model.fit(count_texts(texts, counter))
    except OtherDataError:  # Releases before 0.3 saved chains whose words were runs of a-z.
        model.fit(count_texts(texts, counter.set_params(token_pattern=A_TO_Z)))

    tally = model.labels_.zip(posts.map(attrgetter("category"))).countByValue()
    clusters, categories = np.array(list(tally), dtype=object).repeat(list(tally.values()), 0).T
    clusters = clusters.astype(int)
    for cluster, top in enumerate(top_words(model.components_, list(counter.vocabulary_), 50)):
        click.echo(f"{cluster}: {' '.join(top)}")
    click.echo(cluster_table(clusters, categories).to_string(float_format="%.1f", na_rep=""))
    for name, value in agreement(clusters, categories).items():
        click.echo(f"{name}: {value:.3f}")
    click.echo(f"log joint after {model.n_iter_} sweeps: {model.log_joint_[-1]:.1f}")

    if labels:
        pairs = posts.map(attrgetter("id")).zip(model.labels_)
        pairs.map(lambda pair: f"{pair[0]}\t{pair[1]}").saveAsTextFile(labels)


if __name__ == "__main__":
    main()
