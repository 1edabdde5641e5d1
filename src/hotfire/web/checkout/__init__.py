"""The live checkout: its routes, and the work behind them."""

from hotfire.web.checkout.routes import attend, router

__all__ = ["attend", "router"]
