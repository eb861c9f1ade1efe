"""Lines and frames hold the same values."""

from hypothesis import given
from hypothesis import strategies as st

from oloproof_schema.canonical import encode
from oloproof_schema.cells import Lines, cells_of, joined_cells
from oloproof_schema.frames import Frame

SCALARS = st.none() | st.booleans() | st.integers(-9, 9) | st.sampled_from([0.5, -1e300]) | st.text("a1", max_size=2)
VALUES = SCALARS | st.lists(SCALARS, max_size=2) | st.fixed_dictionaries({"k": SCALARS})
ROWS = st.lists(st.fixed_dictionaries({"a": VALUES, "b.c": st.integers(0, 2**62)}), min_size=2, max_size=8)


def typed(values):
    return [(type(value) is bool, value) for value in values]


@given(ROWS, st.integers(1, 7))
def test_a_frame_gives_back_its_rows_however_it_is_cut(rows, cut):
    cut = min(cut, len(rows) - 1)
    frame = cells_of(joined_cells([Frame.of(rows[:cut]), Frame.of(rows[cut:])]).data)
    assert frame.values == rows and frame[cut:].values == rows[cut:]
    assert (frame.marks() == Frame.of(rows).marks()).all()
    assert len(set(frame.marks().tolist())) == len({encode([row["a"], row["b.c"]]) for row in rows})
    for path in ("a", "b.c", "a.k", "a.0", "absent"):
        assert typed(frame.field(path)) == typed(Lines.of(rows).field(path))
