import pytest

from hotfire.profile.load import load_profile
from tests.stands.small import write_small

PAD = "[cameras.pad]\n"


def load(tmp_path, text):
    return load_profile(write_small(tmp_path / "profile", text))


def errors(loaded):
    return "\n".join(str(finding) for finding in loaded.findings if finding.level == "error")


@pytest.mark.parametrize(
    "text",
    [
        PAD + 'url = "rtsp://admin:hunter2@127.0.0.1/a"',
        PAD + 'url = "rtsp://admin:a/b@#hunter2@127.0.0.1/a"',
        PAD + 'url = "rtsp://admin\\u003ahunter2@127.0.0.1/a"',
        PAD + 'url = "rtsp://admin:${HOTFIRE_CAMERA_A}hunter2@127.0.0.1/a"',
        PAD + 'url = "http://127.0.0.1/video?user=admin&pwd=hunter2"',
        PAD + 'url = "rtsp://127.0.0.1/user=admin_password=hunter2_channel=1"',
        PAD + 'url = "rtsp://pad@example.org:hunter2@127.0.0.1/a"',
        PAD + f'url = "rtsp://admin:{"hunter2" * 50}@127.0.0.1/a"',
        PAD + 'url = "http://127.0.0.1/video?pw=hunter2"',
        PAD + 'url = "rtsp://127.0.0.1/a"\n# password = "hunter2"',
        PAD + 'url = "rtsp://admin:hunter2@127.0.0.1/a',
        PAD + 'url = ["rtsp://admin:hunter2@127.0.0.1/a"]',
        PAD + 'url = "rtsp://127.0.0.1/a"\npassword = "hunter2"',
        PAD + '# url = "rtsp://admin:hunter2@127.0.0.1/a"\nurl = "rtsp://127.0.0.1/a"',
        '[cameras]\npad = "rtsp://admin:hunter2@127.0.0.1/a"',
    ],
)
def test_a_password_is_an_error_that_does_not_repeat_it(tmp_path, text):
    loaded = load(tmp_path, text)
    assert "HOTFIRE_CAMERA_PASSWORD" in errors(loaded)
    assert "hunter2" not in repr(loaded.findings)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (PAD, "`url` is missing"),
        (PAD + 'url = "127.0.0.1/a"', "is not an address"),
        (PAD + 'url = "rtsp://127.0.0.1/${HOME}"', "may not use"),
        (PAD + 'url = "rtsp://127.0.0.1/a"\nlatency = 5', "Did you mean `latency_ms`"),
        (PAD + 'url = "rtsp://127.0.0.1/a"\n[cameras.PAD]\nurl = "rtsp://127.0.0.1/b"', "is taken"),
        ('[cameras."../pad"]\nurl = "rtsp://127.0.0.1/a"', "cannot be a camera's name"),
        ("[cameras]\nbuffer_ms = 10000\nbefore_ms = 20000", "holds only the last 10000 ms"),
        ("[cameras]\nkeep_free = 9", "Did you mean `keep_free_gb`"),
        ("".join(f'[cameras.c{n}]\nurl = "rtsp://127.0.0.1/a"\n' for n in range(9)), "the limit is 8"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, words):
    assert words in errors(load(tmp_path, text))


def test_a_password_comes_from_the_environment(tmp_path):
    url = "rtsp://admin:${HOTFIRE_CAMERA_PAD}@127.0.0.1:554/a?token=${HOTFIRE_CAMERA_TOKEN}"
    loaded = load(tmp_path, f'[cameras]\nbuffer_ms = 10000\n{PAD}url = "{url}"')
    assert errors(loaded) == ""
    assert (loaded.cameras.cameras[0].url, loaded.cameras.before_ms) == (url, 10_000)


def test_a_simulated_camera_is_absent_from_a_real_stand(tmp_path):
    cameras = load(tmp_path, f'{PAD}url = "simulated"\n[cameras.roof]\nurl = "rtsp://127.0.0.1/a"').cameras
    assert (cameras.in_use(True).names, cameras.in_use(False).names) == (("pad", "roof"), ("roof",))
