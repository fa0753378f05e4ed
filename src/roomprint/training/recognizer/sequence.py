"""Sequence training by maximum mutual information: the right words must beat all others that the loop allows.

As in "Purely sequence-trained neural networks for ASR based on lattice-free MMI", by Povey et al.,
no lattices are made, and the right words may lie a few frames from their alignment.
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from scipy.ndimage import maximum_filter1d
from torch import Tensor

from roomprint.arrays import FloatArray
from roomprint.recognition.hmms import Hmms

SCALE = 0.2  # of all scores, so that rivals of the right words still have a chance, and teach something
WORD_PENALTY, SWITCH_PENALTY = 8.0, 10.0
TOLERANCE = 5  # frames
ASTRAY = 1e-6  # the weight of a state beyond that, so that some path always exists
LEAST_SCORE = -25.0


@dataclass(frozen=True)
class WordLoop:
    """The weights of passing from one column of the scores to another, `(from, to)`."""

    transitions: sparse.csr_array

    @classmethod
    def of(cls, hmms: Hmms) -> "WordLoop":
        vocabulary, stays = hmms.vocabulary, hmms.stays.astype(float)
        chains = [*vocabulary.chains, np.array([vocabulary.silence]), np.array([vocabulary.other])]
        firsts, lasts = ([chain[end] for chain in chains] for end in (0, -1))
        entries = np.exp(-SCALE * np.array([*[WORD_PENALTY] * len(vocabulary.words), 0, SWITCH_PENALTY]))
        moves = sparse.lil_array(sparse.eye_array(len(stays), k=1))
        moves[lasts] = 0
        moves[np.ix_(lasts, firsts)] = np.tile(entries, (len(lasts), 1))
        moves.setdiag(0)
        weights = sparse.diags_array((1 - stays) ** SCALE) @ moves + sparse.diags_array(stays**SCALE)
        return cls(sparse.csr_array(weights))

    def occupancies(self, likelihoods: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The forward-backward algorithm on `(frames, columns, strings)`.

        Gives each column's posterior in each frame, and the log of each string's total over all paths.
        """
        forward, arrivals = likelihoods.copy(), self.transitions.T.tocsr()
        totals = np.empty((len(forward), forward.shape[2]))
        for frame, current in enumerate(forward):
            if frame:
                current *= arrivals @ forward[frame - 1]
            totals[frame] = current.sum(axis=0)
            current /= totals[frame]
        backward = np.ones_like(forward[0])
        for frame in range(len(forward) - 1, 0, -1):
            backward = self.transitions @ (backward * likelihoods[frame]) / totals[frame]
            forward[frame - 1] *= backward
        return forward, np.log(totals).sum(axis=0)

    def loss(self, scores: Tensor, columns: Tensor) -> Tensor:
        """Per frame, of scaled log likelihoods `(strings, frames, columns)` and their alignment."""
        scaled = SCALE * scores.detach()
        likelihoods = (scaled - scaled.amax(2, keepdim=True)).clamp(min=LEAST_SCORE).exp()
        every = likelihoods.permute(1, 2, 0).contiguous().cpu().double().numpy()
        aligned = columns.T.cpu().numpy()[:, None] == np.arange(every.shape[1])[:, None]
        near = maximum_filter1d(aligned, 2 * TOLERANCE + 1, axis=0)
        (of_all, all_total), (of_right, right_total) = map(
            self.occupancies, (every, np.where(near, every, ASTRAY * every))
        )
        slope = torch.from_numpy(of_all - of_right).permute(2, 0, 1).to(scores)
        value = float(np.sum(all_total - right_total)) / SCALE
        return (value + (slope * (scores - scores.detach())).sum()) / columns.numel()
