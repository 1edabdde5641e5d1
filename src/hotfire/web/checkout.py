"""Checkout."""

import mmap

from fastapi import APIRouter, FastAPI

from hotfire.web.backend import Backend

router = APIRouter(prefix="/api")


async def attend(app: FastAPI, backend: Backend, ring: mmap.mmap) -> None:
    """Runs for as long as the web process does."""
