"""The worker count, progress bar and report of one call."""

import sys
from collections.abc import Mapping
from time import monotonic
from typing import Any

_INITIAL_DELAY_SECONDS = 0.5
_REFRESH_INTERVAL_SECONDS = 0.2
_BAR_WIDTH = 30


class Run:
    """Splits keyword arguments into `settings` (`workers` and `quiet`) and the other `options`."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options = dict(options)
        self.workers, quiet = self.options.pop("workers", None), self.options.pop("quiet", False)
        self.settings = {"workers": self.workers, "quiet": quiet}
        self.last_report = ""
        self._is_visible = not quiet and _is_interactive()
        self._stage, self._stage_start_time, self._stage_start_count = "", monotonic(), 0
        self._next_draw_time = self._stage_start_time + _INITIAL_DELAY_SECONDS
        self._line_width = 0

    @classmethod
    def without_options(cls, settings: Mapping[str, Any]) -> "Run":
        """For a function that accepts only `workers` and `quiet`."""
        run = cls(settings)
        for name in run.options:
            raise TypeError(f'there is no option "{name}"; the options are workers, quiet')
        return run

    def show_progress(
        self, stage: str, done: int, total: int | None, unit: str, detail: str
    ) -> None:
        now = monotonic()
        if stage != self._stage:
            self._stage, self._stage_start_time, self._stage_start_count = stage, now, done
        if not self._is_visible or now < self._next_draw_time:
            return
        self._next_draw_time = now + _REFRESH_INTERVAL_SECONDS
        line = stage
        if total and done > self._stage_start_count:
            fraction = min(done / total, 1)
            rate = (done - self._stage_start_count) / max(now - self._stage_start_time, 1e-3)
            bar = ("#" * int(fraction * _BAR_WIDTH)).ljust(_BAR_WIDTH, "-")
            eta = max(total - done, 0) / rate
            line += f" [{bar}] {fraction:4.0%}  {rate:,.0f} {unit}/s  {eta:,.0f} s left  {detail}"
        _write_stderr("\r" + line.ljust(self._line_width))
        self._line_width = len(line)

    def clear_progress(self) -> None:
        if self._line_width:
            _write_stderr("\r" + " " * self._line_width + "\r")
            self._line_width = 0

    def show_report(self, text: str) -> None:
        self.last_report = text
        if self._is_visible and text:
            _write_stderr(text + "\n")


def _write_stderr(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)


def _is_interactive() -> bool:
    """True in a notebook or a terminal; false if standard error is redirected."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
