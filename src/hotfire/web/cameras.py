"""The live cameras."""

from fastapi import APIRouter

router = APIRouter(prefix="/api")
