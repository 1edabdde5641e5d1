"""Footage for the viewer."""

from fastapi import APIRouter

router = APIRouter(prefix="/api")
