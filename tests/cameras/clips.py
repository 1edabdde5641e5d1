"""Recordings, read as a viewer of the gateway's layout would."""

import json

import av

from tests.rtsp import number_in


def shown(clip, read=number_in):
    """For each frame, the Unix time that the timing file gives it, and what its picture says."""
    timing = json.loads(clip.with_suffix(".json").read_text())
    starts = [piece["fileS"] for piece in timing["pieces"]]
    assert (timing["version"], starts[0]) == (1, 0)
    assert starts == sorted(set(starts))
    assert starts[-1] < timing["durationS"]
    found = []
    with av.open(clip) as container:
        assert abs(container.duration / 1e6 - timing["durationS"]) < 0.1
        for frame in container.decode(video=0):
            piece = [piece for piece in timing["pieces"] if piece["fileS"] <= frame.time + 1e-4][-1]
            found.append((piece["wallMs"] / 1000 + frame.time - piece["fileS"], read(frame)))
    return found
