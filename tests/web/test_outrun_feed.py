import asyncio
import itertools
import mmap
from types import SimpleNamespace

from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal.records import Event
from hotfire.services.ring import SEGMENT_BYTES, RingWriter
from hotfire.web.feed import Feed
from tests.runs.bench import at, code, fuel, profile


def test_a_feed_that_is_outrun_says_so_keeps_the_events_and_plots_again_once_it_has_caught_up():
    feed = Feed(profile(), datasheet_curves(profile()))
    runtime = SimpleNamespace(status=lambda: None, calibrations=tuple)

    async def until(condition):
        async with asyncio.timeout(30):
            while not condition():
                await asyncio.sleep(0.01)

    async def outrun(memory):
        writer, meter = RingWriter(memory), feed.meters["Fuel Tank"]
        following = asyncio.create_task(feed.follow(memory, runtime))
        writer.append(fuel(0, 1))
        await until(lambda: meter.raw(at(0)))
        for ms in range(1, 6001):
            writer.append(fuel(ms, *[2] * 50))
        writer.append(Event(at(6000), "note", "info", "among the flood"))
        await until(lambda: any(line.text == "among the flood" for line in feed.events))
        assert any("the live view has missed" in line.text for line in feed.events)
        later_ms = itertools.count(6100)
        await until(lambda: writer.append(fuel(next(later_ms), 3)) or meter.raw(at(6100)) == code(3))
        following.cancel()

    with mmap.mmap(-1, 4 * SEGMENT_BYTES) as memory:
        asyncio.run(outrun(memory))
