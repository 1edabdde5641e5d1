from typing import NamedTuple


class Verdict(NamedTuple):
    title: str
    figures: str
    failures: list[str]
    is_judged: bool = True

    def __str__(self):
        word = "FAILED" if self.failures else "passed" if self.is_judged else "NOT JUDGED"
        more = [f"and {len(self.failures) - 8} more"] if len(self.failures) > 8 else []
        return "\n    ".join([f"{word:<10}  {self.title}: {self.figures}", *self.failures[:8], *more])
