"""From the turns of body parts to the channels of one rig's bones."""

from dataclasses import dataclass

import numpy as np

from ..core import rotations as rot
from ..core.rig import BoneMap, Rig
from .drives import Drive, plan_drives
from .figure import measure_figure
from .parts import PARTS, Stance
from .settings import MASKS

_OBJECT = len(PARTS)  # a part that keeps still, appended to the body's


@dataclass(frozen=True, eq=False)
class Poses:
    """Pose-bone channels, in the order of `Binding.turned` and `Binding.moved`."""

    rotations: np.ndarray  # (frames, bones, 4)
    locations: np.ndarray  # (frames, bones, 3)


class Binding:
    """Read-only tables, built once for a rig. A slot is a driven bone; slot -1 is the armature object."""

    def __init__(
        self,
        rig: Rig,
        bone_map: BoneMap,
        attachments: dict[str, str] | None = None,
        travel: str = "hips",
        mask: str = "all",
    ) -> None:
        self.figure = figure = measure_figure(rig, bone_map)
        hips, drives = plan_drives(rig, bone_map, figure, attachments or {})
        root = rig.index.get(bone_map.bones.get("root", ""))
        if travel == "root" and root in rig.lineage(hips)[1:]:
            drives[root] = Drive("object", "hips")
        elif travel == "root":
            travel = "hips"
        self.travel = travel
        between = sorted({above for bone in drives for above in rig.lineage(bone)} - drives.keys())
        for bone in between:
            above = next((above for above in rig.lineage(bone) if above in drives), None)
            if above is not None and not rig.inherits_rotation[bone]:
                drives[bone] = Drive(
                    drives[above].part, drives[above].region, drives[above].toward, drives[above].share
                )

        bones = sorted(drives)
        slot = {bone: i for i, bone in enumerate(bones)}
        plan = [drives[bone] for bone in bones]
        parents = [next((slot[above] for above in rig.lineage(bone)[1:] if above in slot), -1) for bone in bones]
        shown = [i for i, drive in enumerate(plan) if drive.region in MASKS[mask]]
        part_index = {part: i for i, part in enumerate((*PARTS, "object"))}

        self._parts = np.array([*(part_index[drive.part] for drive in plan), _OBJECT])
        self._blended = np.array([i for i, drive in enumerate(plan) if drive.toward], int)
        self._toward = np.array([part_index[drive.toward] for drive in plan if drive.toward], int)
        self._shares = np.array([plan[i].share for i in self._blended], np.float32)
        self._plan_twists(plan, parents, figure.heads[bones])
        self._shown = np.array(shown, int)
        self._turn_parents = np.array([parents[i] if rig.inherits_rotation[bones[i]] else -1 for i in shown], int)
        # Into a bone's own axes, a quaternion's vector part turns as an axis does.
        axes = figure.axes[bones][shown]
        self._to_bone = np.zeros((len(shown), 4, 4), np.float32)
        self._to_bone[:, 0, 0], self._to_bone[:, 1:, 1:] = 1, axes * np.linalg.det(figure.armature_axes)
        self._lean = figure.lean.astype(np.float32)

        carriers = [parents[i] if drive.carrier is None else slot[drive.carrier] for i, drive in enumerate(plan)]
        self._plan_moves(
            rig, bones, parents, carriers, slot[hips], slot.get(root, -1) if travel == "root" else -1, shown
        )
        self.turned = tuple(rig.names[bones[i]] for i in shown)
        self.moved = tuple(rig.names[bones[i]] for i in self._moved)
        # Undriven bones above driven ones: the arithmetic needs them at rest.
        above = {above for i in shown for above in rig.lineage(bones[i])} - drives.keys()
        if mask not in ("all", "lower"):
            above = {bone for bone in above if any(slot.get(line) in shown for line in rig.lineage(bone))}
        self.resting = tuple(rig.names[bone] for bone in sorted(above))

    def _plan_twists(self, plan: list[Drive], parents: list[int], heads: np.ndarray) -> None:
        """Each twists about the line from its own head to the wrist, so the wrist stays where it is."""
        depths: dict[int, int] = {}
        levels: dict[int, list[tuple[int, int, int, float, np.ndarray]]] = {}
        for i, drive in enumerate(plan):
            if drive.pronation:
                arm = int(drive.part == "elbow_r")
                _, elbow, wrist = self.figure.limbs[arm]
                stacked = parents[i] in depths
                depths[i] = depths[parents[i]] + 1 if stacked else 0
                share = drive.pronation - (plan[parents[i]].pronation if stacked else 0)
                axis = rot.unit(wrist - heads[i] if drive.pronation < 0.9 else wrist - elbow)
                levels.setdefault(depths[i], []).append((i, parents[i] if stacked else i, arm, share, axis))
        kinds = (int, int, int, np.float32, np.float32)
        self._twists = [
            [np.array(column, kind) for column, kind in zip(zip(*level, strict=True), kinds, strict=True)]
            for level in levels.values()
        ]

    def _plan_moves(
        self,
        rig: Rig,
        bones: list[int],
        parents: list[int],
        carriers: list[int],
        hips: int,
        root: int,
        shown: list[int],
    ) -> None:
        """A bone needs location keys where its parent would leave it somewhere other than its carrier puts it.

        Every such difference is a sum of fixed offsets, each turned by one slot, plus shares of the body's travel.
        """
        figure = self.figure
        heads = np.vstack([figure.heads[bones], np.zeros(3)])

        def place(point: np.ndarray, on: int) -> tuple[np.ndarray, np.ndarray]:
            """The offset on each slot, and how much of (the centre, the ground travel) is added."""
            offsets = np.zeros((len(heads), 3))
            while on not in (-1, hips, root):
                offsets[on] += point - heads[on]
                point, on = heads[on], carriers[on]
            if on == hips:
                offsets[on] += point - figure.centre
                return offsets, np.array([1.0, 0.0])
            offsets[-1] += point
            return offsets, np.array([0.0, on >= 0])

        moved, offsets, travels, axes = [], [], [], []
        for i in shown:
            wanted, given = place(heads[i], i), place(heads[i], parents[i])
            if i in (hips, root) or (
                rig.movable[bones[i]] and carriers[i] != parents[i] and self._parts_differ(i, carriers, parents)
            ):
                moved.append(i)
                offsets.append(wanted[0] - given[0])
                travels.append(wanted[1] - given[1])
                parent = rig.parents[bones[i]]
                above = figure.axes[parent] if parent >= 0 else figure.armature_axes
                axes.append((figure.axes[bones[i]] if rig.local_location[bones[i]] else above) / figure.scale)
        self._moved = np.array(moved, int)
        self._move_parents = np.array([parents[i] for i in moved], int)
        offsets_by_slot = np.array(offsets).reshape(len(moved), len(heads), 3)
        self._movers = np.union1d(np.flatnonzero(offsets_by_slot.any(axis=(0, 2))), self._move_parents % len(heads))
        self._move_parents = np.searchsorted(self._movers, self._move_parents % len(heads))
        self._offsets = offsets_by_slot[:, self._movers].reshape(len(moved), 3 * len(self._movers)).T
        self._travels = np.array(travels).reshape(-1, 2)
        self._move_axes = np.array(axes).reshape(-1, 3, 3)

    def _parts_differ(self, slot: int, carriers: list[int], parents: list[int]) -> bool:
        """False where the parent is only a twist bone, or a second pelvis, of the carrier."""
        parent, carrier = parents[slot], carriers[slot]
        return parent in self._blended or self._parts[parent] != self._parts[carrier] or carrier in self._blended

    def pose(self, stance: Stance) -> Poses:
        frames = len(stance.centre)
        parts = np.empty((frames, _OBJECT + 1, 4), np.float32)
        parts[:, :_OBJECT], parts[:, _OBJECT] = stance.turns, self._lean
        turns = parts.take(self._parts, axis=1)
        turns[:, self._blended] = rot.blend(
            turns.take(self._blended, axis=1), parts.take(self._toward, axis=1), self._shares
        )
        for slots, bases, arms, shares, axes in self._twists:
            turns[:, slots] = rot.multiply(
                turns.take(bases, axis=1), rot.about(axes, stance.pronation[:, arms] * shares)
            )
        local = rot.multiply(rot.inverse(turns.take(self._turn_parents, axis=1)), turns.take(self._shown, axis=1))
        rotations = (local.swapaxes(0, 1) @ self._to_bone).swapaxes(0, 1)

        ground = (stance.centre - self.figure.centre) * (1, 1, 0)
        centre = stance.centre - ground if self.travel == "in_place" else stance.centre
        matrices = rot.to_matrix(turns.take(self._movers, axis=1))
        shifts = (matrices.swapaxes(1, 2).reshape(frames * 3, -1) @ self._offsets).reshape(frames, 3, -1).swapaxes(1, 2)
        shifts = shifts + self._travels[:, :1] * centre[:, None] + self._travels[:, 1:] * ground[:, None]
        in_parents = np.einsum("fbi,fbij->bfj", shifts, matrices.take(self._move_parents, axis=1))
        return Poses(rotations, (in_parents @ self._move_axes).swapaxes(0, 1))
