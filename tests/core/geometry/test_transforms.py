import math

import numpy as np
import pytest

from deixis.geometry import NoTransform, Transform, TransformTree
from deixis.geometry.transforms import quaternion_xyzw

S = 10**9


def about_z(degrees):
    return 0, 0, math.sin(math.radians(degrees / 2)), math.cos(math.radians(degrees / 2))


@pytest.fixture
def tree():
    """A head that turns by 120° and rises by 100 mm in one second, and a fixed arm."""
    tree = TransformTree()
    for link in (
        Transform("head", "camera", (100, 0, 0)),
        Transform("base", "arm", (0, 500, 0), about_z(90)),
        Transform("base", "head", (0, 0, 1100), tuple(-q for q in about_z(120)), 11 * S),
        Transform("base", "head", (0, 0, 1000), about_z(0), 10 * S),
    ):
        tree.update({"transforms": [link.to_json()]})
    return tree


def test_a_moving_link_is_interpolated_at_an_even_rate(tree):
    origin = tree.lookup("base", "camera", 10 * S + S // 4)[:3, 3]
    assert origin == pytest.approx([100 * math.cos(math.pi / 6), 50, 1025])


def test_frames_on_two_branches(tree):
    assert tree.lookup("arm", "camera", 10 * S) @ (0, 0, 0, 1) == pytest.approx(
        [-500, -100, 1000, 1]
    )


@pytest.mark.parametrize(("stamp_ns", "said"), [(12 * S, "1.00 s older"), (9 * S, "1.00 s newer")])
def test_a_stale_link_is_refused(tree, stamp_ns, said):
    with pytest.raises(NoTransform, match=f'from "base" to "head" is stale.*{said}'):
        tree.lookup("base", "camera", stamp_ns)
    assert tree.lookup("head", "camera", stamp_ns)[0, 3] == 100, "only links on the way count"


def test_a_long_silence_is_not_bridged(tree):
    tree.add(Transform("base", "head", stamp_ns=20 * S))
    with pytest.raises(NoTransform, match="stale"):
        tree.lookup("base", "camera", 15 * S)


def test_an_unknown_frame_lists_the_known_ones(tree):
    tree.add(Transform("base", "map", (np.nan, 0, 0)))
    with pytest.raises(NoTransform, match=r'"camera" to "map".*arm, base, camera, head'):
        tree.lookup("map", "camera")


def test_old_poses_are_forgotten_and_so_are_those_before_a_clock_was_set_back(tree):
    for second in range(12, 100):
        tree.add(Transform("base", "head", stamp_ns=second * S))
    with pytest.raises(NoTransform):
        tree.lookup("base", "head", 20 * S)
    tree.add(Transform("base", "head", (7, 0, 0), stamp_ns=S))
    assert tree.lookup("base", "head")[0, 3] == 7


@pytest.mark.parametrize(
    "rotation", [about_z(30), (1, 0, 0, 0), (-0.5, 0.5, -0.5, 0.5), (0, 0.8, -0.6, 0)]
)
def test_a_rotation_survives_being_a_matrix(rotation):
    found = quaternion_xyzw(Transform("a", "b", rotation_xyzw=rotation).matrix)
    assert abs(np.dot(found, rotation)) == pytest.approx(1)
