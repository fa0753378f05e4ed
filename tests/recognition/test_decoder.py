import numpy as np
import pytest

from roomprint.recognition.decoder import Graph, viterbi
from roomprint.recognition.grammar import Vocabulary

VOCABULARY = Vocabulary(("go", "stop"), (2, 3))
STAYS = np.full(7, 0.5)


def every_route(scores, graph, stays):
    """Each route's score, columns and units with their first frames, by plain recursion."""

    def extend(score, columns, entered, position):
        unit, frame = entered[-1][0], len(columns)
        column, last = graph.chains[unit][position], position == len(graph.chains[unit]) - 1
        score, columns, leave = score + scores[frame, column], [*columns, column], np.log(1 - stays[column])
        if frame == len(scores) - 1:
            if last:
                yield score + leave + graph.ends[unit], columns, entered
            return
        yield from extend(score + np.log(stays[column]), columns, entered, position)
        if not last:
            yield from extend(score + leave, columns, entered, position + 1)
        for following, link in enumerate(graph.links[unit] if last else ()):
            yield from extend(score + leave + link, columns, [*entered, (following, frame + 1)], 0)

    for unit, start in enumerate(graph.starts):
        yield from extend(start, [], [(unit, 0)], 0)


@pytest.mark.parametrize("seed", range(20))
def test_the_decoder_finds_what_brute_force_finds(seed):
    rng = np.random.default_rng(seed)
    links = np.where(rng.random((3, 3)) < 0.2, -np.inf, rng.normal(size=(3, 3)))
    graph = Graph([np.array([0]), np.array([1, 2]), np.array([3, 1, 4])], links, *rng.normal(size=(2, 3)))
    scores, stays = rng.normal(0, 2, (8, 5)), rng.uniform(0.2, 0.8, 5)
    score, columns, entered = max(every_route(scores, graph, stays))
    route = viterbi(scores, graph, stays)
    assert route.score == pytest.approx(score)
    assert route.columns.tolist() == columns
    assert [(span.unit, span.start) for span in route.spans] == entered
    assert [span.stop for span in route.spans] == [*(start for _, start in entered[1:]), 8]


def favouring(columns):
    return np.where(np.arange(7) == np.array(columns)[:, None], 0.0, -10.0)


def units(columns, graph):
    return [span.unit for span in viterbi(favouring(columns), graph, STAYS).spans]


def test_a_word_may_follow_itself_without_a_pause():
    graph = VOCABULARY.word_loop(word_penalty=1, switch_penalty=50)
    assert [unit for unit in units([5, 0, 1, 0, 1, 1, 5, 2, 3, 4], graph) if unit < 2] == [0, 0, 1]


def test_a_word_amid_other_sound_must_outweigh_the_switches():
    columns = [*[6] * 8, 0, 1, *[6] * 8]
    assert 0 in units(columns, VOCABULARY.word_loop(word_penalty=0, switch_penalty=9))
    assert 0 not in units(columns, VOCABULARY.word_loop(word_penalty=0, switch_penalty=11))


def test_a_transcript_forces_its_words_and_allows_pauses():
    graph = VOCABULARY.transcript(["stop", "go"])
    assert units([5, 2, 3, 4, 5, 0, 1], graph) == [0, 1, 2, 3]
    assert units([0, 1, 2, 3, 4], graph) == [1, 3]
    assert viterbi(favouring([0] * 4), graph, STAYS) is None
