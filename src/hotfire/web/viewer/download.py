"""An export on its way from a worker to a browser."""

import asyncio
import logging
from urllib.parse import quote

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from hotfire.web.viewer.jobs import Job, JobError
from hotfire.web.viewer.service import Viewer

_PIECE_BYTES = 64 * 1024
_STALLED_S = 60  # a browser that takes nothing for this long gives up its turn


def attachment(name: str) -> dict[str, str]:
    return {"content-disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}


class Download(Response):
    """Its headers wait for the job's first part, so that a refusal is still an HTTP error."""

    def __init__(self, viewer: Viewer, job: Job, media_type: str, headers: dict[str, str]) -> None:
        self.status_code, self.media_type, self.background = 200, media_type, None
        self.init_headers(headers)
        self._viewer, self._job = viewer, job
        self._has_begun = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def until_the_browser_leaves() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass

        sending = asyncio.create_task(self._send(send))
        leaving = asyncio.create_task(until_the_browser_leaves())
        try:
            done, _ = await asyncio.wait([sending, leaving], return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            sending.cancel()
            leaving.cancel()

    async def _send(self, send: Send) -> None:
        async def pass_on(part: bytes) -> None:
            if not self._has_begun:
                self._has_begun = True
                await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            for start in range(0, len(part), _PIECE_BYTES):
                piece = part[start : start + _PIECE_BYTES]
                await self._viewer.pace.wait(len(piece))
                async with asyncio.timeout(_STALLED_S):
                    await send({"type": "http.response.body", "body": piece, "more_body": True})

        try:
            await self._viewer.exports.do(self._job, pass_on)
        except JobError as error:
            if not self._has_begun:
                raise
            # With no last chunk, the browser reports a failed download and keeps no short file.
            logging.getLogger("uvicorn.error").error("An export was cut short: %s", error)
        else:
            await send({"type": "http.response.body", "body": b""})
