"""Model files with random damage. Set CUTPLANE_EXAMPLES to try more of them."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cutplane import load

EXAMPLES = int(os.environ.get("CUTPLANE_EXAMPLES", 100))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("Ab"), inner),
    max_leaves=8,
)


@st.composite
def damaged(draw, whole):
    """With some bytes changed, or with one value at any depth replaced."""
    if draw(st.booleans()):
        at = draw(st.integers(0, len(whole)))
        return whole[:at] + draw(st.binary(max_size=4)) + whole[at + draw(st.integers(0, 9)) :]
    content = parent = json.loads(whole)
    while True:
        key = draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
        if not (isinstance(parent[key], dict | list) and parent[key] and draw(st.booleans())):
            parent[key] = draw(VALUES)
            return json.dumps(content).encode()
        parent = parent[key]


@pytest.mark.parametrize("version", [1, 2])
@settings(
    max_examples=EXAMPLES, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
@given(data=st.data())
def test_any_model_file_loads_or_is_refused_by_name(tmp_path, version, data):
    whole = (Path(__file__).parents[2] / "fixtures" / f"model-v{version}.json").read_bytes()
    (tmp_path / "m.json").write_bytes(data.draw(damaged(whole)))
    try:
        answer = load(tmp_path / "m.json", "ok")
    except ValueError as error:
        answer = str(error)
    assert (
        "m.json" in answer if isinstance(answer, str) else all(np.isfinite(part.weights).all() for part in answer._form)
    )
