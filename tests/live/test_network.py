"""Real datagrams over loopback, into takes."""

import math
import socket
import struct
import threading
import time

import numpy as np
import pytest

from pose_retarget_addon import cli
from pose_retarget_addon.core.errors import RetargetError
from pose_retarget_addon.demo.motion import demo_take
from pose_retarget_addon.live import feed as feed_module
from pose_retarget_addon.live.sources import open_source
from pose_retarget_addon.recordings import write_take

from support.measuring import degrees_between, limb_errors
from support.senders import KINECT, PERFORMER, SENSOR, bundle, kinect_messages, osc, send, stream, vmc_pose

TAKE = demo_take()
POSES = [vmc_pose(frame / 60) for frame in range(12)]


def recorded(feed):
    return feed.stop_recording()[0].close()


def stamp(seconds):
    return osc("/VMC/Ext/T", float(seconds))


def assert_joints(take, truths):
    assert len(take) == len(truths)
    for joint in truths[0].keys() - {"gaze"}:
        np.testing.assert_allclose(take[joint], [truth[joint] for truth in truths], atol=1e-5, err_msg=joint)


PACKINGS = {
    "a message a datagram": lambda messages: messages,
    "one bundle": lambda messages: [bundle(*messages)],
    "several bundles": lambda messages: [bundle(*messages[at : at + 7]) for at in range(0, len(messages), 7)],
    "nested bundles": lambda messages: [bundle(bundle(*messages[:5]), messages[5], bundle(bundle(*messages[6:])))],
    "backwards": lambda messages: messages[::-1],
}


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("clock", ["first", "last", "none"])
@pytest.mark.parametrize("ticking", [False, True])
def test_vmc_frames_are_told_apart_however_they_are_packed(listen, packing, clock, ticking):
    feed = listen("vmc")
    for frame, (messages, truth) in enumerate(POSES):
        now, others = stamp(100 + frame / 60), [osc("/VMC/Ext/Blend/Val", "A", 0.5), osc("/VMC/Ext/OK", 1)]
        timed = [now] * (clock == "first") + messages + others + [now] * (clock == "last")
        send(feed.source.port, PACKINGS[packing](timed))
        if ticking:
            np.testing.assert_allclose(feed.collect()[0][0]["wrist_r"][-1], truth["wrist_r"], atol=1e-5)
    take = recorded(feed)
    assert_joints(take, [truth for _, truth in POSES])
    assert feed.dropped == 0 and np.all(np.diff(take.times) > 0)
    if clock != "none":
        np.testing.assert_allclose(take.times, np.arange(len(POSES)) / 60, atol=1e-4)


def test_a_tick_in_the_middle_of_a_frame_adds_no_frame(listen):
    feed = listen("vmc")
    for messages, _ in POSES:
        for half in (messages[:12], messages[12:]):
            send(feed.source.port, half)
            feed.collect()
    assert_joints(recorded(feed), [truth for _, truth in POSES])


def test_joining_in_the_middle_of_a_frame_finds_the_true_start(listen):
    source, frames = open_source("vmc", 0), []
    for frame, (messages, _) in enumerate(POSES):
        for message in messages[12 * (frame == 0) :]:
            source.take(message, 50 + frame / 60)
        frames += source.read()
    source.close()
    for frame, (_, truth) in zip(frames[-3:], POSES[-3:], strict=True):
        np.testing.assert_allclose(frame.positions[source.joints.index("toe_r")], truth["toe_r"], atol=1e-5)


@pytest.mark.parametrize(
    "avatar",
    [
        {},
        {"without": ("UpperChest", "Neck", "LeftShoulder", "RightShoulder", "LeftToes", "RightToes", "LeftEye")},
        {"without": ("Chest", "UpperChest")},
        {"own_axes": True},
    ],
)
def test_vmc_avatars_of_any_build(listen, avatar):
    feed, (messages, truth) = listen("vmc"), vmc_pose(2.0, **avatar)
    send(feed.source.port, messages)
    take = recorded(feed)
    assert_joints(take, [truth])
    assert degrees_between(take["nose"][0] - (take["ear_l"][0] + take["ear_r"][0]) / 2, truth["gaze"]) < 20


def test_vmc_with_zero_offsets_gives_the_limbs_directions(listen):
    feed, (messages, truth) = listen("vmc"), vmc_pose(2.0, zero_offsets=True, without=("UpperChest",))
    send(feed.source.port, messages)
    assert limb_errors({joint: at[None] for joint, at in truth.items()}, recorded(feed)).max() < 0.01


def test_a_restarted_or_wild_clock_leaves_no_jump(listen):
    feed = listen("vmc")
    for (messages, _), seconds in zip(POSES, [500, 500.1, 0, 0.1, 1e30, 0.3, 0.4, 0.4, 0.4], strict=False):
        send(feed.source.port, [bundle(stamp(seconds), *messages)])
    steps = np.diff(recorded(feed).times)
    np.testing.assert_allclose(steps[[0, 2, 5]], 0.1, atol=1e-3)
    assert len(steps) == 8 and steps.min() > 0 and steps.max() < 0.5


def test_kinect_osc_gives_joints_states_and_hands(listen):
    feed, messages = listen("kinect-osc"), kinect_messages(TAKE, 100)
    messages[3] = osc(f"/bodies/{PERFORMER}/joints/Head", 0.1, 0.2, 0.3, "Inferred")
    messages[24] = osc(f"/bodies/{PERFORMER}/joints/ThumbRight", 1.0, 1.0, 1.0, "NotTracked")
    send(feed.source.port, messages[:20])
    assert feed.collect() == [None]
    send(feed.source.port, messages[20:])
    take = recorded(feed)
    assert len(take) == 1 and take.layout == "kinect_v2" and take.hand_states.tolist() == [[2, 3]]
    np.testing.assert_allclose(take["head"][0], (-0.1, 0.3, 0.2))
    assert take.confidence[0, [0, 3, 24]].tolist() == [1, 0.5, 0] and np.isnan(take["thumb_r"]).all()
    for joint in set(KINECT.values()) - {"head", "thumb_r"}:
        np.testing.assert_allclose(take[joint][0], TAKE[joint][100] - SENSOR, atol=1e-5)


def test_early_kinect_osc_has_no_states_or_hands(listen):
    feed = listen("kinect-osc")
    for frame in range(3):
        send(feed.source.port, [osc(f"/bodies/1/joints/{name}", 1.0, 2.0, 3.0 + frame) for name in KINECT])
        assert feed.collect()[0][0]["pelvis"].tolist() == [[-1, 3 + frame, 2]]
    assert len(recorded(feed)) == 3


def test_frames_keep_their_arrival_times_while_python_is_busy(listen):
    feed = listen("kinect-osc")
    with feed._lock:
        sent = stream(feed.source.port, [kinect_messages(TAKE, frame) for frame in range(10)], 60)
    assert np.median(np.abs(np.diff(recorded(feed).times) - np.diff(sent))) < 0.003


def junk(good, seed):
    rng = np.random.default_rng(seed)
    return [
        *(b"", b"/", b"\xff" * 16, b"/" + b"x" * 65_003, rng.bytes(65_000), osc("/unknown/address", 1.0)),
        *(good[:cut] for cut in range(1, len(good))),
        *(bundle(good, good)[:-4], b"#bundle\0", bundle() + struct.pack(">i", -4), bundle() + struct.pack(">i", 0)),
        *(good.replace(b",", b",?", 1)[:-1], good.replace(b",", b";", 1)),
    ]


@pytest.mark.parametrize("protocol", ["vmc", "kinect-osc"])
def test_bad_datagrams_are_counted_and_change_nothing(listen, protocol, caplog):
    feed = listen(protocol)
    if protocol == "vmc":
        frames = [messages for messages, _ in POSES[:2]]
        bad = [osc("/VMC/Ext/Bone/Pos", "Hips", x, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0) for x in (math.nan, 1e30, "text")]
        bad += [osc("/VMC/Ext/Bone/Pos", "Hips", *[0.0] * 7), stamp(math.inf), osc("/VMC/Ext/T", "noon")]
    else:
        frames = [kinect_messages(TAKE, frame) for frame in range(2)]
        bad = [osc(f"/bodies/{PERFORMER}/joints/Head", x, 0.0, 1.0, "Tracked") for x in (math.nan, math.inf, "text")]
        bad += [osc("/bodies/1/joints/Tail", 1.0, 1.0, 1.0), osc("/bodies/2/hands/Left", "Open"), osc("/bodies/")]
    bad += junk(frames[0][3], 0)
    send(feed.source.port, [*frames[0], *frames[1][:9], *bad, *frames[1][9:]])
    take = recorded(feed)
    assert feed.dropped == len(bad) and not caplog.records
    if protocol == "vmc":
        assert_joints(take, [truth for _, truth in POSES[:2]])
    else:
        np.testing.assert_allclose(take["head"], TAKE["head"][:2] - SENSOR, atol=1e-5)


@pytest.mark.parametrize("protocol", ["vmc", "kinect-osc"])
def test_mangled_datagrams_never_raise(protocol):
    rng, source = np.random.default_rng(5), open_source(protocol, 0)
    good = [*POSES[0][0], stamp(1)] if protocol == "vmc" else kinect_messages(TAKE, 0)
    for number in range(6000):
        message = good[number % len(good)]
        datagram = bytearray(bundle(message, bundle(message)) if number % 7 == 0 else message)
        for _ in range(rng.integers(3)):
            datagram[rng.integers(len(datagram))] = rng.choice([*b"\0ihdsbrmtTN[],/", rng.integers(256)])
        source.take(bytes(datagram), 50 + number / 1000)
    frames = source.read()
    source.close()
    assert source.dropped > 500 and frames and not any(np.isinf(frame.positions).any() for frame in frames)


def test_a_flood_of_ids_is_counted_and_the_performer_goes_on(listen):
    feed = listen("kinect-osc")
    for frame in range(30):
        scraps = [kinect_messages(TAKE, 0, 10_000 + 50 * frame + n)[0] for n in range(20)]
        bodies = [bundle(*kinect_messages(TAKE, 0, 100 + 5 * frame + n)) for n in range(5)]
        ours = kinect_messages(TAKE, frame)
        send(feed.source.port, [*ours[:10], *scraps * (frame > 0), *ours[10:], *bodies * (frame > 1)])
    np.testing.assert_allclose(recorded(feed)["head"], TAKE["head"][:30] - SENSOR, atol=1e-5)
    assert feed.dropped > 600 and feed.people() <= 34


def test_a_port_in_use_is_named(listen):
    port = listen("vmc").source.port
    with pytest.raises(RetargetError, match=f"port {port} is in use"):
        open_source("kinect-osc", port)
    with pytest.raises(RetargetError, match="not a port"):
        open_source("vmc", 70_000)
    with pytest.raises(RetargetError, match="Choose one of: kinect2, vmc"):
        open_source("midi")
    with pytest.raises(RetargetError, match="no option speed"):
        open_source("vmc", 0, speed=2)


def test_the_state_in_plain_words(listen, monkeypatch):
    for name in ("_IN_VIEW", "_LOST", "_PATIENCE"):
        monkeypatch.setattr(feed_module, name, 0.2)
    feed = listen("vmc")

    def state_after(datagrams, seconds=0.0):
        time.sleep(seconds)
        send(feed.source.port, datagrams)
        feed.collect()
        return feed.status()

    assert feed.source._socket.getsockname()[0] == "127.0.0.1"
    silent = state_after([], 0.25)
    assert silent.state == "Connecting" and "this computer" in silent.advice and str(feed.source.port) in silent.advice
    assert "format" in state_after(kinect_messages(TAKE, 0)).advice
    assert state_after([osc("/VMC/Ext/OK", 0), stamp(0)]).state == "Nobody in view"
    assert state_after(POSES[0][0]).state == "Tracking"
    assert state_after([], 0.25).state == "Signal lost"
    assert state_after(POSES[1][0]).state == "Tracking"


def test_closing_ends_the_thread_and_frees_the_port():
    before = set(threading.enumerate())
    feed = feed_module.Feed(open_source("vmc", 0))
    feed.close()
    assert set(threading.enumerate()) <= before
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as again:
        again.bind(("127.0.0.1", feed.source.port))


@pytest.mark.parametrize("protocol", ["vmc", "kinect-osc"])
def test_the_send_command_streams_a_file(listen, protocol, tmp_path, capsys):
    feed, take = listen(protocol), TAKE.frames(slice(120, 180))
    write_take(take, tmp_path / "turn.npz")
    options = ["--protocol", protocol, "--port", str(feed.source.port), "--speed", "10", "--once"]
    assert cli.main(["send", str(tmp_path / "turn.npz"), *options]) == 0
    got = recorded(feed)
    assert "Sent 60 frames" in capsys.readouterr().out and len(got) == 60 and feed.dropped == 0
    assert limb_errors(take, got).max() < 1
    assert cli.main(["send", str(tmp_path / "turn.npz"), *options, "--speed", "0"]) == 1


def test_replay_loops_at_the_chosen_speed(listen):
    take = TAKE.frames(slice(60, 70))
    feed = listen("replay", source=take, speed=4)
    time.sleep(0.3)
    got = recorded(feed)
    first = np.abs(take["wrist_l"] - got["wrist_l"][0]).sum(axis=1).argmin()
    assert len(got) > 2 * len(take)
    np.testing.assert_allclose(got.positions, take.positions[(first + np.arange(len(got))) % 10], atol=1e-6)
    np.testing.assert_allclose(np.diff(got.times), 1 / 120)
