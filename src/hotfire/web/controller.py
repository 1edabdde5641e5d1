"""The thrust controller."""

from fastapi import APIRouter

router = APIRouter(prefix="/api")
