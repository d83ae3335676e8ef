"""The folder that holds a run. Each row is saved as it comes, so that a run can resume."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from redisnav.errors import Busy, Conflict, InvalidInput, describe
from redisnav.evaluation.golden import GoldenQuestion
from redisnav.evaluation.scores import TraceRow
from redisnav.evaluation.summary import Summary
from redisnav.evaluation.trace import Observation

_WAY_OUT = "Choose another --out, or pass --fresh to replace it."


class Identity(Observation):
    """What must be unchanged for a saved run to be resumed."""

    target: str
    user: str
    namespace: str
    options: str
    """A digest of the options, which may hold secrets."""


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.trace = path / "trace.jsonl"
        self.report = path / "report.md"
        self.chart = path / "chart.svg"
        self._identity = path / "run.json"
        self._summary = path / "summary.json"

    @contextmanager
    def held(self) -> Iterator[None]:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path / ".lock", timeout=0):
                yield
        except Timeout:
            raise Busy(f"Another evaluation is writing to {self.path}.") from None
        except OSError as error:
            raise InvalidInput(f"Cannot write to {self.path}: {error.strerror}.") from None

    def begin(self, identity: Identity, questions: Sequence[GoldenQuestion], fresh: bool) -> dict[str, TraceRow]:
        """Prepare the folder for a run, and return the rows that are already saved in it, by question id."""
        rows = {} if fresh else self._earlier_rows(identity, questions)
        for stale in (self._summary, self.report, self.chart):
            stale.unlink(missing_ok=True)
        self._save(list(rows.values()))
        _replace(self._identity, identity.model_dump_json(indent=2))
        return rows

    def append(self, row: TraceRow) -> None:
        with self.trace.open("a", encoding="utf-8") as file:
            file.write(_line(row))

    def finish(self, rows: Sequence[TraceRow], summary: Summary, report: str, chart: str) -> None:
        self._save(rows)
        _replace(self.report, report)
        _replace(self.chart, chart)
        _replace(self._summary, summary.model_dump_json(indent=2))

    def finished_run(self) -> tuple[Summary, list[TraceRow]]:
        if not (self._summary.is_file() and self.trace.is_file()):
            raise InvalidInput(f"{self.path} holds no finished run. Run `redisnav eval` with it as --out.")
        with self._undamaged():
            return Summary.model_validate_json(self._summary.read_bytes()), self._rows()

    def _earlier_rows(self, identity: Identity, questions: Sequence[GoldenQuestion]) -> dict[str, TraceRow]:
        if not self._identity.exists():
            if taken := [file.name for file in (self.trace, self.report, self.chart, self._summary) if file.exists()]:
                raise Conflict(f"{self.path} holds a {taken[0]} that is not from `redisnav eval`. {_WAY_OUT}")
            return {}
        with self._undamaged():
            earlier = Identity.model_validate_json(self._identity.read_bytes())
            rows = {row.id: row for row in self._rows()}
        for name, value in earlier:
            if value != getattr(identity, name):
                difference = "other options or headers" if name == "options" else f"another {name}, {value}"
                raise Conflict(f"{self.path} holds a run with {difference}. {_WAY_OUT}")
        texts = {question.id: question.question for question in questions}
        if others := [row.id for row in rows.values() if texts.get(row.id) != row.question]:
            raise Conflict(f"{self.path} holds a run of other questions, such as {others[0]}. {_WAY_OUT}")
        return rows

    def _rows(self) -> list[TraceRow]:
        """Read the saved rows.

        Text after the last line break is a row whose writing was interrupted, and is ignored.
        """
        *lines, _torn = (self.trace.read_bytes() if self.trace.exists() else b"").split(b"\n")
        return [TraceRow.model_validate_json(line) for line in lines if line.strip()]

    def _save(self, rows: Sequence[TraceRow]) -> None:
        _replace(self.trace, "".join(map(_line, rows)))

    @contextmanager
    def _undamaged(self) -> Iterator[None]:
        try:
            yield
        except ValidationError as error:
            raise InvalidInput(f"The run in {self.path} is damaged: {describe(error)}. {_WAY_OUT}") from None


def _line(row: TraceRow) -> str:
    return row.model_dump_json() + "\n"


def _replace(file: Path, text: str) -> None:
    draft = file.with_name(f".{file.name}.draft")
    draft.write_text(text, encoding="utf-8")
    draft.replace(file)
