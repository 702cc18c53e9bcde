"""Vectors (..., 3), quaternions (..., 4) as wxyz and matrices (..., 3, 3), over any leading axes."""

import numpy as np

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])
UP = np.array([0.0, 0.0, 1.0])
_TINY = 1e-24


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", a, b)


def length(v: np.ndarray) -> np.ndarray:
    return np.sqrt(dot(v, v))


def unit(v: np.ndarray) -> np.ndarray:
    """Zero stays zero."""
    return v / np.sqrt(dot(v, v) + _TINY)[..., None]


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """As `np.cross`, in a fraction of its time."""
    ax, ay, az, bx, by, bz = a[..., 0], a[..., 1], a[..., 2], b[..., 0], b[..., 1], b[..., 2]
    x = ay * bz - az * by
    out = np.empty((*x.shape, 3), x.dtype)
    out[..., 0], out[..., 1], out[..., 2] = x, az * bx - ax * bz, ax * by - ay * bx
    return out


def across(v: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """The part of `v` at right angles to a unit axis."""
    return v - dot(v, axis)[..., None] * axis


def angle_between(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Radians; exact near 0 and near pi."""
    return np.arctan2(length(cross(a, b)), dot(a, b))


def smoothstep(value: np.ndarray, low: float | np.ndarray, high: float | np.ndarray) -> np.ndarray:
    t = np.minimum(np.maximum((value - low) / (high - low), 0.0), 1.0)
    return t * t * (3 - 2 * t)


def look(forward: np.ndarray, up: np.ndarray) -> np.ndarray:
    """The rotation whose X axis is `forward` and whose Y axis is as near `up` as it can be."""
    # The nudges give a zero or parallel input some valid answer, where it would otherwise give none.
    x = unit(forward + np.array([0.0, 0.0, 1e-9], forward.dtype))
    z = unit(cross(x, up + np.array([1.1e-7, 0.7e-7, 0.3e-7], up.dtype)))
    out = np.empty((*z.shape, 3), z.dtype)
    out[..., 0], out[..., 1], out[..., 2] = x, cross(z, x), z
    return out


def multiply(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The turn `b`, then the turn `a`."""
    # A quaternion is a pair of complex numbers, which makes this four products instead of sixteen.
    real = np.result_type(a, b)
    pair = np.result_type(real, np.complex64)
    p, q = np.ascontiguousarray(a, real).view(pair), np.ascontiguousarray(b, real).view(pair)
    p0, p1, q0, q1 = p[..., 0], p[..., 1], q[..., 0], q[..., 1]
    first = p0 * q0 - p1 * q1.conj()
    out = np.empty((*first.shape, 2), pair)
    out[..., 0], out[..., 1] = first, p0 * q1 + p1 * q0.conj()
    return out.view(real)


def inverse(q: np.ndarray) -> np.ndarray:
    return q * np.array([1, -1, -1, -1], q.dtype)


def rotate(q: np.ndarray, v: np.ndarray) -> np.ndarray:
    twice = 2 * cross(q[..., 1:], v)
    return v + q[..., :1] * twice + cross(q[..., 1:], twice)


def about(axis: np.ndarray, angle: np.ndarray | float) -> np.ndarray:
    """A turn of `angle` radians about a unit axis."""
    half = np.asarray(angle)[..., None] / 2
    vector = axis * np.sin(half)
    out = np.empty((*vector.shape[:-1], 4), vector.dtype)
    out[..., :1], out[..., 1:] = np.cos(half), vector
    return out


def swing(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The shortest turn from one unit vector to another, which must not be its opposite."""
    vector = cross(a, b)
    out = np.empty((*vector.shape[:-1], 4), vector.dtype)
    out[..., 0], out[..., 1:] = 1 + dot(a, b) + 1e-12, vector
    return unit(out)


def blend(a: np.ndarray, b: np.ndarray, share: np.ndarray | float) -> np.ndarray:
    """From `a` toward `b` by the shorter way; `share` has their leading shape."""
    toward = np.copysign(share, dot(a, b))
    return unit(a * (1 - np.abs(toward))[..., None] + b * toward[..., None])


def turn_angle(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Radians between two orientations."""
    step = multiply(inverse(a), b)
    return 2 * np.arctan2(length(step[..., 1:]), np.abs(step[..., 0]))


def _matrix_terms() -> np.ndarray:
    """(16, 9): the entries of a rotation matrix as sums over the quaternion's outer product."""
    terms = np.zeros((4, 4, 3, 3))
    terms[0, 0] = np.eye(3)
    for i, axis in enumerate(np.eye(3), start=1):
        terms[0, i] = terms[i, 0] = np.cross(np.eye(3), axis)
        for j, other in enumerate(np.eye(3), start=1):
            terms[i, j] = np.outer(axis, other) + np.outer(other, axis) - (i == j) * np.eye(3)
    return terms.reshape(16, 9)


_TERMS = _matrix_terms()


def to_matrix(q: np.ndarray) -> np.ndarray:
    outer = np.einsum("...i,...j->...ij", q, q).reshape(-1, 16)
    return (outer @ _TERMS.astype(q.dtype)).reshape(*q.shape[:-1], 3, 3)


def from_matrix(m: np.ndarray) -> np.ndarray:
    """Each row of 4 q q^T is a multiple of q; the one with the largest diagonal entry is the best conditioned."""
    outer = m.reshape(-1, 9) @ _TERMS.T.astype(m.dtype)
    best = outer[:, ::5].argmax(axis=1)
    rows = np.arange(len(outer))
    q = outer.reshape(-1, 4, 4)[rows, best]
    q[rows, best] += 1
    return unit(q).reshape(*m.shape[:-2], 4)


def continuous(q: np.ndarray) -> np.ndarray:
    """The same turns, (frames, ..., 4), starting with w >= 0 and with no change of sign between frames."""
    agreement = np.concatenate([q[:1, ..., 0], dot(q[1:], q[:-1])])
    return q * np.cumprod(np.copysign(1, agreement), axis=0)[..., None]


def to_euler(q: np.ndarray, order: str) -> np.ndarray:
    """Blender's XYZ angles, (frames, 3), for `order` such as "ZXY", with no jump between frames."""
    i, j, k = ("XYZ".index(axis) for axis in order)
    parity = 1 if (j - i) % 3 == 1 else -1
    q = q.astype(float)
    w, first, middle, last = q[:, 0], q[:, 1 + i] * parity, q[:, 1 + j] * parity, q[:, 1 + k] * parity
    # Half the sum and half the difference of the outer angles stay well defined up to gimbal lock.
    half_sum, half_difference = np.arctan2(first + last, w - middle), np.arctan2(last - first, w + middle)
    tilt = 2 * np.arctan2(np.hypot(w + middle, last - first), np.hypot(w - middle, first + last)) - np.pi / 2
    one = np.stack([half_sum - half_difference, tilt, half_sum + half_difference], axis=1)
    other = one * (1, -1, 1) + np.pi

    def step(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.abs(wrap(a[1:] - b[:-1])).sum(axis=1)

    crossed = np.r_[0, np.cumsum(step(other, one) < step(one, one))] % 2 == 1
    angles = np.empty_like(one)
    angles[:, [i, j, k]] = np.unwrap(wrap(np.where(crossed[:, None], other, one)), axis=0) * parity
    return angles


def wrap(angle: np.ndarray) -> np.ndarray:
    """Into -pi to pi."""
    return angle - 2 * np.pi * np.rint(angle / (2 * np.pi))
