import numpy as np

from hotfire import open_run
from hotfire.runs.sealing import verify
from tests.serving import wait_for


def test_a_stopped_server_leaves_its_run_sealed_as_it_read_while_live(server):
    run = open_run(server.run)
    wait_for(lambda: len(run.read("Tank")))
    assert server.child("sealer").nice() > server.child("recorder").nice()
    live = run.samples("Tank")
    server.stop()
    assert verify(run.path) == (1, 0, [])
    sealed = run.samples("Tank")
    assert set(zip(live.time_ns, live.raw, strict=True)) <= set(zip(sealed.time_ns, sealed.raw, strict=True))
    assert np.isfinite(sealed.value).any()
