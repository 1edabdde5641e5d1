import json
from itertools import islice

import av
import numpy as np

from hotfire.journal.commands import Abort
from hotfire.services.camera_link import video_status
from hotfire.services.cameras import simulated
from hotfire.sim.example import EXAMPLE
from hotfire.video.buffer import Frame
from hotfire.video.preview import Preview
from tests.rtsp import Camera
from tests.serving import Server, wait_for
from tests.stands.small import write_copy


def plume_pixels(psi):
    with simulated.connect("run", lambda: 66_000, 0, lambda: psi) as (head, frames):
        preview = Preview(head.format)
        for stamp_us, is_key, data, _ in islice(frames, 2):
            preview.add(Frame(stamp_us, stamp_us, is_key, data), stamp_us)
    [image] = av.CodecContext.create("mjpeg", "r").decode(av.Packet(preview.picture(640)[1]))
    return np.count_nonzero(image.to_ndarray(format="rgb24")[70:140, 90:, 0] > 200)


def test_the_plume_grows_with_the_chambers_pressure():
    assert 0 == plume_pixels(0) < plume_pixels(50) < plume_pixels(335)


def test_under_sim_no_real_camera_is_called_and_the_clips_name_their_run(tmp_path):
    with Camera() as camera:
        real = f'[cameras.real]\nurl = "rtsp://{camera.address}/stream"'
        profile = write_copy(EXAMPLE, tmp_path / "profile", real, [("hold_ms = 5000", "hold_ms = 100")])
        with Server(profile, tmp_path / "data") as server:
            wait_for(lambda: video_status(server.runtime).well, 60)
            wait_for(lambda: any(each.buffered_s for each in video_status(server.runtime).cameras), 60)
            server.ask(Abort())
            server.stop()
    assert camera.visits == 0
    timings = [json.loads(path.read_text()) for path in server.data.glob("recordings/*_abort/*.json")]
    assert {timing["simulatedRun"] for timing in timings} == {server.run.name}
