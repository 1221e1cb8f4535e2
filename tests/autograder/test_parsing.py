"""Reading cells on several threads, as the grader does."""

import time
from concurrent.futures import ThreadPoolExecutor

from autograder.notebooks.code import parse


class Garbage:
    """Only the collector frees it, and another thread then gets a turn."""

    def __init__(self):
        self.itself = self

    def __del__(self):
        time.sleep(0.0005)


def test_threads_do_not_disturb_each_others_parsing():
    def statements(number):
        Garbage()
        nested = "f(" * (number % 20) + str(number) + ")" * (number % 20)
        return len(parse(f"x = {nested}\n" * 100).statements)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(statements, range(100))) == {100}
