"""The model's download, from a server of the test's own."""

import pytest

from pose_retarget_addon.core.progress import finish
from pose_retarget_addon.tracking.download import download_model
from pose_retarget_addon.tracking.settings import TrackingError

from tracking.model_server import BODY, serving


def test_the_model_is_saved(monkeypatch, tmp_path):
    with serving(monkeypatch, BODY):
        finish(download_model(tmp_path / "new" / "model.task"))
    assert [path.read_bytes() for path in (tmp_path / "new").iterdir()] == [BODY]


@pytest.mark.parametrize(
    ("body", "said"),
    [(None, "404"), (BODY[:-1], "not the expected"), (b"<html>Sign in</html>", "not the expected")],
    ids=["absent", "cut", "page"],
)
def test_a_wrong_answer_saves_nothing(monkeypatch, tmp_path, body, said):
    with serving(monkeypatch, body), pytest.raises(TrackingError, match=said):
        finish(download_model(tmp_path / "model.task"))
    assert not list(tmp_path.iterdir())


def test_stopping_saves_nothing(monkeypatch, tmp_path):
    with serving(monkeypatch, BODY):
        job = download_model(tmp_path / "model.task")
        assert 0 < next(job) < 1
        job.close()
    assert not list(tmp_path.iterdir())
