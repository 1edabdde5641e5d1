"""Saved views of the plots."""

from fastapi import APIRouter

router = APIRouter(prefix="/api")
