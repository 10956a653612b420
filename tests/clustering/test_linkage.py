"""Joining clusters in rounds, against taking one link at a time."""

import random

import numpy as np
import pytest

from matcher_server.clustering.linkage import join, link_clusters

COUNT = 30


def one_at_a_time(links, apart):
    labels = list(range(COUNT))
    for left, right in links:
        both = {labels[left], labels[right]}
        if not any({labels[one], labels[other]} == both for one, other in apart):
            labels = [min(both) if label in both else label for label in labels]
    return labels


def random_pairs(dice, count):
    return [dice.sample(range(COUNT), 2) for _ in range(count)]


@pytest.mark.parametrize("seed", range(20))
def test_join_gives_the_connected_components(seed):
    links = random_pairs(random.Random(seed), 20)
    assert join(COUNT, *np.array(links).T).tolist() == one_at_a_time(links, [])


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("known_beforehand", [True, False])
def test_the_best_links_win_and_pairs_that_must_stay_apart_do(seed, known_beforehand):
    dice = random.Random(seed)
    links, apart = random_pairs(dice, 35), random_pairs(dice, 6)
    vetoes = np.zeros((COUNT, COUNT), bool)
    for one, other in [] if known_beforehand else apart:
        vetoes[one, other] = vetoes[other, one] = True

    def holds(cross):
        return ~np.logical_or.reduceat(vetoes[cross.left, cross.right], cross.starts)

    known = tuple(np.array(apart).T[:, : len(apart) * known_beforehand])
    labels = link_clusters(np.arange(COUNT), *np.array(links).T, holds, known, np.zeros(COUNT, int))
    assert labels.tolist() == one_at_a_time(links, apart)
