"""This module embeds baseline and fresh answers together.

No vector is kept, since those of two models do not compare.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from oloproof_runtime.drift.check import Check
from oloproof_runtime.drift.sampling import Replies, call_all, endpoint_job
from oloproof_runtime.drift.similarity import Matrix, cosine_of
from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.engine.workers.messages import Job, call_error
from oloproof_schema.drift.plan import EmbedStep

# A token is at least one byte, and a character at most four. So a piece is within OpenAI's 8,192 tokens, and a
# request within its 300,000. It would take 2,048 inputs, but self-hosted servers often take no more than 32.
_PIECE_CHARACTERS = 2_000
_PIECES_A_REQUEST = 32


def _job(step: EmbedStep, context: Context) -> Job:
    return endpoint_job(context, "load_embeddings", endpoint=step.endpoint.plain())


def prepare(step: EmbedStep, context: Context) -> None:
    context.caller(_job(step, context))


def run(step: EmbedStep, context: Context, needs: Needs) -> Check:
    check = needs.first(Check)
    answered = [probe for probe, replies in check.first.items() if replies.samples and probe in check.entries]
    texts = {text for probe in answered for text in check.entries[probe].answers + check.replies(probe).texts}
    pieces = sorted({piece for text in texts for piece in _pieces(text)})
    requests = [pieces[start : start + _PIECES_A_REQUEST] for start in range(0, len(pieces), _PIECES_A_REQUEST)]
    results, usage = call_all(context, step.id, _job(step, context), requests)
    failures = [result["error"] for result in results if "error" in result]
    vectors = [np.array(vector, dtype=float) for result in results for vector in result.get("value", ())]
    if len(set(map(len, vectors))) > 1:
        failures.append(call_error("bad_output", "bad vectors", "the vectors are not all of one length"))
    if failures:
        failures = [f | {key: f"embeddings: {f[key]}" for key in ("type", "message")} for f in failures]
        return replace(check, measure=None, embedding=Replies([], failures), embedding_usage=usage)
    by_piece = dict(zip(pieces, map(_unit, vectors), strict=True))
    weighted = {text: [len(piece) * by_piece[piece] for piece in _pieces(text)] for text in texts}
    measure = cosine_of({text: _unit(np.sum(parts, axis=0)) for text, parts in weighted.items() if parts})
    return replace(check, measure=measure, embedding_usage=usage)


def _pieces(text: str) -> Iterator[str]:
    starts = range(0, len(text), _PIECE_CHARACTERS)
    return filter(str.strip, (text[start : start + _PIECE_CHARACTERS] for start in starts))


def _unit(vector: Matrix) -> Matrix:
    return vector / (float(np.linalg.norm(vector)) or 1)
