import re

import numpy as np
import pytest

from pose_retarget_addon.recordings import read_take

from support import SHARED, needs_shared
from support.recordings import MAIN, main_joints, table, turned, with_up

pytestmark = needs_shared
FOLDER = SHARED / "recordings"
SOUND = [path for path in sorted(FOLDER.glob("*.*")) if path.suffix != ".md"]
SOUND += [FOLDER / "hard" / name for name in ("msraction3d_a01_s01_e01_skeleton3D.txt", "utkinect_joints_s01_e01.txt")]


def limb_directions(points):
    bones = np.diff(points.reshape(-1, 4, 3, 3), axis=2)
    return bones / np.linalg.norm(bones, axis=-1, keepdims=True)


@pytest.mark.parametrize("path", SOUND, ids=lambda path: path.name)
def test_a_real_file_matches_its_truth(path):
    take = read_take(path)
    with np.load(path.parent / "truth" / f"{path.stem}.npz") as file:
        truth = file["positions"][:, [list(file["landmarks"]).index(joint) for joint in MAIN]]
        times, timed = file["times"], file["timed"]
    found = np.isfinite(truth).all(axis=(1, 2))
    truth, times = truth[found], times[found] - times[found][0]
    if timed:
        assert take.duration == pytest.approx(times[-1], abs=0.002)
    rows = np.abs(times / times[-1] - take.times[:, None] / take.duration).argmin(axis=1)
    ours, theirs = limb_directions(main_joints(take)), limb_directions(truth[rows])
    assert min(np.nanmedian(np.linalg.norm(ours @ turned(2, turn) - theirs, axis=-1)) for turn in (0, 180)) < 0.002


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("kimore_JointPositionExercise5.csv", "Tracking may have failed"),
        ("cvzone_AnimationFile.txt", "image coordinates"),
        ("normalized_pose_data.json", "image coordinates"),
    ],
)
def test_a_doubtful_file_names_the_cause(name, cause):
    assert cause in read_take(FOLDER / "hard" / name).warnings[0]


@pytest.mark.parametrize(
    "path", [path for path in SOUND if path.suffix not in (".bvh", ".trc")], ids=lambda path: path.name
)
def test_a_real_take_is_recognised_in_other_axes_units_and_containers(read, path):
    take, random = read_take(path), np.random.default_rng(list(path.name.encode()))
    for up in ("+Y", "-Y", "+Z"):
        mirrored = random.random() < 0.5
        points = np.nan_to_num(with_up(take.positions[:: len(take) // 100 + 1], up, mirrored)) * random.choice(
            [1, 100, 1000]
        )
        name, content = [
            ("take.npy", points.T),
            ("take.txt", table(points.reshape(len(points), -1))),
            ("take.txt", table(points.reshape(-1, 3))),
        ][random.integers(3)]
        again = read(name, content)
        assert (again.layout, again.findings["Up"]) == (take.layout, up)
        assert again.findings["Handedness"] == ("left-handed" if mirrored else "right-handed")


@pytest.mark.parametrize("path", [path for path in SOUND if path.suffix == ".bvh"], ids=lambda path: path.name)
def test_a_real_bvh_needs_no_names(read, path):
    nameless = re.sub(r"(ROOT|JOINT) \S+", lambda match: f"{match[1]} n{match.start()}", path.read_text())
    np.testing.assert_allclose(main_joints(read("take.bvh", nameless)), main_joints(read_take(path)))
